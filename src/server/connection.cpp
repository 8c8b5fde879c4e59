#include "server/connection.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "server/loop.hpp"

namespace levee::server {

namespace {

/// Empty for a Unix socket.
net::Address local_address(const Socket& socket) {
  IoError error;
  const auto generic = socket.local_endpoint(error);
  asio::ip::tcp::endpoint endpoint;
  if (error || generic.protocol().family() == AF_UNIX) return {};
  std::memcpy(endpoint.data(), generic.data(), std::min(generic.size(), endpoint.capacity()));
  return {.host = endpoint.address().to_string(), .port = endpoint.port()};
}

}  // namespace

Connection::Connection(Loop& loop, Socket socket, std::int64_t id)
    : loop_(loop),
      id_(id),
      socket_(std::move(socket)),
      timer_(loop.io()),
      session_(loop.context(), loop.batch(), loop.network(),
               {.id = id, .reached_at = local_address(socket_)},
               [mailbox = loop.mailbox(), id](std::function<void()> task) {
                 mailbox->post(id, std::move(task));
               }) {
  IoError ignored;  // a Unix socket has no TCP options, and a dead one fails its first read
  socket_.non_blocking(true, ignored);
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  socket_.set_option(asio::socket_base::keep_alive(true), ignored);
  if (const net::Certificate& certificate = loop.context().settings->certificate) {
    tls_ = std::make_unique<net::Tls>(certificate);
    return;
  }
  session_.set_outlet([this](std::string_view bytes) {
    IoError error;         // it shows again when the rest is sent
    has_received_ = true;  // which counts as progress
    return socket_.write_some(asio::buffer(bytes), error);
  });
}

void Connection::take_turn() {
  if (!socket_.is_open()) return;
  if (session_.output().empty()) session_.output() = std::move(loop_.spare_output());
  session_.run();
  const std::size_t waiting = session_.output().size();
  if (!send() || is_done() || !account_for_buffers()) {
    close();
    return;
  }
  // One share of work a turn, so that a long pipeline does not hold up other connections.
  if (session_.can_run() && !std::exchange(is_turn_posted_, true)) {
    asio::post(loop_.io(), [self = shared_from_this()] {
      self->is_turn_posted_ = false;
      self->take_turn();
    });
  }
  update_countdown(session_.output().size() < waiting || std::exchange(has_received_, false));
  receive();
}

bool Connection::send() {
  resp::Buffer& output = session_.output();
  while (!is_awaiting_room_ && !unsent().empty()) {
    IoError error;
    note_sent(socket_.write_some(asio::buffer(unsent()), error));
    if (error == asio::error::would_block) {
      is_awaiting_room_ = true;
      socket_.async_wait(Socket::wait_write, [self = shared_from_this()](IoError /*error*/) {
        self->is_awaiting_room_ = false;
        self->take_turn();
      });
    } else if (error) {
      if (!session_.passes_commands()) return false;
      note_sent(unsent().size());
    }
  }
  if (output.empty()) {
    output.trim(2 * limits::mib);
    loop_.spare_output() = std::move(output);
  }
  return true;
}

std::string_view Connection::unsent() {
  resp::Buffer& output = session_.output();
  if (!tls_) [[likely]] {
    return output.view();
  }
  while (tls_->outgoing.empty() && !output.empty()) {
    const std::string_view text = output.view().substr(0, net::Tls::chunk);
    tls_->encrypt(text);
    output.consume(text.size());
  }
  return tls_->outgoing;
}

void Connection::note_sent(std::size_t bytes) {
  tls_ ? void(tls_->outgoing.erase(0, bytes)) : session_.output().consume(bytes);
}

void Connection::receive() {
  if (is_receiving_ || has_input_ended_ || input_is_full()) return;
  session_.input().trim(limits::free_bytes / 2);
  is_receiving_ = true;
  // Asio tries a read before it waits, which straight after a reply is a wasted system call. Once
  // the other connections have had their turns, a busy client's next request is often there.
  asio::post(loop_.io(), [self = shared_from_this()]() mutable { start_read(std::move(self)); });
}

void Connection::start_read(std::shared_ptr<Connection> self) {
  constexpr std::size_t least_read = 16 * limits::kib;
  const std::span<char> room = self->session_.input().reserve(least_read);
  Socket& socket = self->socket_;
  socket.async_read_some(asio::buffer(room.data(), room.size()),
                         [self = std::move(self), room](IoError error, std::size_t bytes) {
                           self->take_input(error, room.first(bytes));
                         });
}

void Connection::take_input(IoError error, std::span<char> bytes) {
  is_receiving_ = false;
  resp::Buffer& input = session_.input();
  if (!tls_) [[likely]] {
    input.commit(bytes.size());
  } else if (!error && !tls_->decrypt({bytes.data(), bytes.size()},
                                      [&](std::string_view text) { input.append(text); })) {
    error = asio::error::eof;
  }
  has_received_ = !session_.is_closing();
  // A client that has only stopped sending still gets its replies.
  has_input_ended_ = error == asio::error::eof || (error && session_.passes_commands());
  error && !has_input_ended_ ? close() : take_turn();
}

bool Connection::input_is_full() {
  return session_.input().size() >= (session_.is_authenticated()
                                         ? limits::unread_bytes
                                         : limits::request_before_auth.max_request_bytes * 2);
}

bool Connection::is_done() {
  // As in Redis, or what the command takes would be lost.
  if (has_input_ended_ && session_.is_blocked()) return true;
  if (!session_.is_idle() || !unsent().empty()) return false;
  if (has_input_ended_) return true;
  // The client may be far from the end of an oversized request, and reads nothing until then.
  if (session_.has_refused_input() && !loop_.is_draining()) {
    end_output();
    return false;
  }
  if (!session_.is_closing() && !(loop_.is_draining() && session_.input().empty())) return false;
  // Closing with input unread resets the connection, and the client may lose the last replies.
  IoError ignored;
  return socket_.available(ignored) == 0;
}

bool Connection::account_for_buffers() {
  const std::size_t bytes =
      std::max(session_.buffered_bytes(), limits::free_bytes) - limits::free_bytes;
  if (bytes == accounted_bytes_) return true;
  const std::size_t before = std::exchange(accounted_bytes_, bytes);
  const std::size_t total = loop_.context().buffered_bytes += bytes - before;
  // Those that hold little are not the cause, and are spared.
  const bool may_stay = total <= limits::buffered_bytes || bytes < before || bytes < limits::mib;
  if (!may_stay) ++loop_.context().connections_cut;
  return may_stay;
}

void Connection::update_countdown(bool made_progress) {
  Countdown wanted = Countdown::none;
  std::chrono::seconds allowed = limits::time_stalled;
  if (loop_.is_draining() || (has_input_ended_ && session_.is_on_hold())) {
    wanted = Countdown::end;
    allowed = limits::time_to_drain;
  } else if (!session_.is_authenticated() || (tls_ && !tls_->is_established())) {
    wanted = Countdown::authenticate;
    allowed = limits::time_to_authenticate;
  } else if (is_stuck() || accounted_bytes_ >= limits::mib) {
    wanted = Countdown::stalled;
  }
  const bool starts_over = made_progress && (wanted == Countdown::stalled ||
                                             (wanted == Countdown::end && !loop_.is_draining()));
  if (std::exchange(countdown_, wanted) == wanted && !starts_over) return;
  if (wanted == Countdown::none) {
    timer_.cancel();
    return;
  }
  timer_.expires_after(allowed);
  timer_.async_wait([self = shared_from_this()](IoError cancelled) {
    if (!cancelled) self->time_out();
  });
}

bool Connection::is_stuck() {
  return session_.is_closing() || (is_awaiting_room_ && input_is_full());
}

void Connection::time_out() {
  // A timer that had already fired cannot be cancelled.
  if (countdown_ == Countdown::none || timer_.expiry() > std::chrono::steady_clock::now()) return;
  Context& context = loop_.context();
  // A slow client may keep its buffers for as long as nobody else needs the room.
  if (countdown_ == Countdown::stalled && !is_stuck() &&
      context.buffered_bytes < limits::buffered_bytes / 2) {
    countdown_ = Countdown::none;
    update_countdown(false);
    return;
  }
  ++context.connections_cut;
  close();
}

void Connection::end_output() {
  if (std::exchange(has_output_ended_, true)) return;
  IoError ignored;
  if (tls_) {
    tls_->end();
    note_sent(socket_.write_some(asio::buffer(tls_->outgoing), ignored));
  }
  socket_.shutdown(Socket::shutdown_send, ignored);
}

void Connection::close() {
  if (!socket_.is_open()) return;
  if (tls_) end_output();
  IoError ignored;
  socket_.close(ignored);
  timer_.cancel();
  session_.hang_up();
  loop_.context().buffered_bytes -= accounted_bytes_;
  loop_.forget(id_);
}

}  // namespace levee::server
