#include "redis/stream.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <mutex>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "local/threads.hpp"
#include "redis/tls.hpp"

namespace levee::redis {
namespace {

std::string lost(const IoError& error) {
  const bool is_end = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
  return is_end ? "closed the connection" : fmt::format("lost the connection: {}", error.message());
}

std::vector<asio::ip::address> look_up(const std::string& host) {
  std::vector<asio::ip::address> addresses;
  asio::io_context io;
  IoError ignored;
  for (const auto& entry : asio::ip::tcp::resolver(io).resolve(
           host, "0", asio::ip::tcp::resolver::numeric_service, ignored)) {
    addresses.push_back(entry.endpoint().address());
  }
  return addresses;
}

}  // namespace

/// A look-up cannot be interrupted, so its thread may outlive the client.
struct Stream::Lookup {
  std::mutex mutex;
  std::function<void(Addresses)> report;
};

template <class Step>
auto Stream::then(Step step) {
  return [this, self = shared_from_this(), step = std::move(step)](auto... results) mutable {
    loop_.turn([&] {
      if (listener_ != nullptr) step(std::move(results)...);
    });
  };
}

Stream::Stream(Loop& loop, asio::ssl::context* tls, Endpoint endpoint, Listener& listener)
    : loop_(loop), endpoint_(std::move(endpoint)), listener_(&listener), socket_(loop.io()) {
  if (tls != nullptr) tls_.emplace(socket_, *tls);
}

void Stream::open(std::size_t attempt) {
  IoError error;
  const asio::ip::address address = asio::ip::make_address(endpoint_.host, error);
  error ? resolve(attempt) : connect({address});
}

void Stream::close() {
  listener_ = nullptr;
  if (const auto lookup = std::exchange(lookup_, nullptr)) {
    const std::lock_guard lock(lookup->mutex);
    lookup->report = nullptr;
  }
  IoError ignored;
  socket_.close(ignored);
}

void Stream::resolve(std::size_t attempt) {
  auto resolved = then([this, attempt](Addresses addresses) {
    {
      const std::lock_guard lock(lookup_->mutex);
      lookup_->report = nullptr;
    }
    lookup_.reset();
    if (addresses.empty()) return listener_->on_failure("has a name that does not resolve");
    const auto first = static_cast<std::ptrdiff_t>(attempt % addresses.size());
    std::ranges::rotate(addresses, addresses.begin() + first);
    listener_->on_progress();
    connect(std::move(addresses));
  });
  lookup_ = std::make_shared<Lookup>();
  lookup_->report = [this, resolved](Addresses addresses) {
    asio::post(loop_.io(), [resolved, found = std::move(addresses)]() mutable { resolved(found); });
  };
  try {
    local::start_thread("levee-resolve", [lookup = lookup_, host = endpoint_.host] {
      Addresses addresses = look_up(host);
      const std::lock_guard lock(lookup->mutex);
      if (lookup->report) lookup->report(std::move(addresses));
    }).detach();
  } catch (const std::system_error&) {
    lookup_->report({});
  }
}

void Stream::connect(Addresses addresses) {
  const asio::ip::tcp::endpoint target(addresses.front(), endpoint_.port);
  addresses.erase(addresses.begin());
  IoError ignored;  // connecting then fails too
  socket_.close(ignored);
  socket_.open(target.protocol(), ignored);
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
  socket_.async_connect(
      target, then([this, others = std::move(addresses)](IoError error) {
        if (!error) return tls_ ? shake_hands() : begin();
        if (!others.empty()) return connect(others);
        listener_->on_failure(fmt::format("cannot be reached: {}", error.message()));
      }));
}

void Stream::shake_hands() {
  if (!expect_host(tls_->native_handle(), endpoint_.host)) {
    return listener_->on_failure("has a name that TLS cannot check");
  }
  listener_->on_progress();
  tls_->async_handshake(
      asio::ssl::stream_base::client, then([this](IoError error) {
        error ? listener_->on_failure(why_handshake_failed(tls_->native_handle(), error)) : begin();
      }));
}

void Stream::begin() {
  read();
  listener_->on_open();
}

void Stream::read() {
  auto handler = [this, self = shared_from_this()](IoError error, std::size_t size) {
    input_.commit(size);
    if (listener_ != nullptr) listener_->on_bytes(input_);
    then([&] {
      if (size > 0) listener_->on_read(input_);
      if (listener_ == nullptr) return;
      if (error) listener_->on_failure(lost(error));
    })();
    // Only now, since it begins with a system call that the replies need not wait for.
    if (listener_ != nullptr) read();
  };
  input_.trim(std::size_t{1} << 20);
  const std::span<char> room = input_.reserve(std::size_t{64} << 10);
  const asio::mutable_buffer bytes(room.data(), room.size());
  tls_ ? tls_->async_read_some(bytes, std::move(handler))
       : socket_.async_read_some(bytes, std::move(handler));
}

void Stream::write(resp::Buffer& bytes) {
  std::swap(output_, bytes);
  write_rest();
}

void Stream::write_rest() {
  auto handler = then([this](IoError error, std::size_t size) {
    if (error) return listener_->on_failure(lost(error));
    output_.consume(size);
    output_.trim(std::size_t{1} << 20);
    if (output_.empty()) return listener_->on_written();
    listener_->on_progress();
    write_rest();
  });
  const asio::const_buffer bytes(output_.view().data(), output_.size());
  tls_ ? tls_->async_write_some(bytes, std::move(handler))
       : socket_.async_write_some(bytes, std::move(handler));
}

std::size_t Stream::write_now(std::string_view bytes) {
  // An error shows again when the loop writes the rest.
  const ssize_t size =
      ::send(socket_.native_handle(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return static_cast<std::size_t>(std::max<ssize_t>(size, 0));
}

}  // namespace levee::redis
