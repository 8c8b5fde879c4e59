#include "server/server.hpp"

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <future>
#include <stdexcept>
#include <utility>

#include "net/cores.hpp"
#include "relay/relay.hpp"
#include "server/loop.hpp"

namespace levee::server {
namespace {

/// Removes the socket file of a server that died, and nothing else.
void remove_if_abandoned(asio::io_context& io, const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_socket(path, ignored)) return;
  IoError error;
  asio::local::stream_protocol::socket(io).connect(path, error);
  if (error == asio::error::connection_refused) std::filesystem::remove(path, ignored);
}

/// Fills in the port of `address`.
Acceptor listen_on(asio::io_context& io, net::Address& address) try {
  if (address.is_unix()) {
    remove_if_abandoned(io, address.path);
    const Acceptor::endpoint_type endpoint = asio::local::stream_protocol::endpoint(address.path);
    return {io.get_executor(), endpoint};
  }
  asio::basic_socket_acceptor<asio::ip::tcp, IoExecutor> acceptor(
      io.get_executor(), {asio::ip::make_address(address.host), address.port});
  address.port = acceptor.local_endpoint().port();
  return {std::move(acceptor)};
} catch (const boost::system::system_error& error) {
  throw std::runtime_error(
      fmt::format("cannot listen on {}: {}", address.to_string(), error.code().message()));
}

}  // namespace

/// Accepts connections, on the first loop's thread, and deals them out to the loops in turn.
class Server::Listener {
 public:
  Listener(const config::ServerOptions& options, Context& context, net::Address& address)
      : context_(context),
        loops_(make_loops(context_, options.threads.value_or(net::usable_cores()))),
        acceptor_(listen_on(loops_.front().io(), address)),
        pause_(loops_.front().io()) {
    asio::post(loops_.front().io(), [this] { accept(); });
  }

  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    asio::post(loops_.front().io(), [this] {
      IoError ignored;
      acceptor_.close(ignored);
      pause_.cancel();
    });
    stopped_.get_future().wait();
    for (Loop& loop : loops_) loop.drain();
  }

 private:
  static std::deque<Loop> make_loops(Context& context, std::size_t count) {
    std::deque<Loop> loops;
    while (loops.size() < count) loops.emplace_back(context);
    return loops;
  }

  void accept() {
    if (!acceptor_.is_open()) {
      stopped_.set_value();
      return;
    }
    Loop& loop = loops_[static_cast<std::size_t>(context_.connections_accepted) % loops_.size()];
    acceptor_.async_accept(loop.io().get_executor(), [this, &loop](IoError error, Socket socket) {
      if (!error) admit(loop, std::move(socket));
      if (!error || !acceptor_.is_open()) {
        accept();
        return;
      }
      // Out of descriptors, most likely. Trying again at once would spin.
      pause_.expires_after(std::chrono::milliseconds(50));
      pause_.async_wait([this](IoError /*cancelled*/) { accept(); });
    });
  }

  void admit(Loop& loop, Socket socket) {
    if (context_.connections < context_.max_connections) {
      ++context_.connections;
      loop.adopt(std::move(socket), ++context_.connections_accepted);
      return;
    }
    ++context_.connections_refused;
    constexpr std::string_view refusal = "-ERR max number of clients reached\r\n";
    IoError ignored;
    socket.write_some(asio::buffer(refusal), ignored);
  }

  Context& context_;
  std::promise<void> stopped_;
  std::deque<Loop> loops_;
  Acceptor acceptor_;
  asio::steady_timer pause_;
};

Server::Server(const config::ServerOptions& options, engine::Engine& engine)
    : address_(options.listen),
      context_(new Context{engine::Keyspace(engine), options.password, options.max_connections,
                           engine.has_redis() ? std::make_shared<relay::Relay>(engine) : nullptr}),
      listener_(std::make_unique<Listener>(options, *context_, address_)) {}

Server::~Server() { stop(); }

std::int64_t Server::stop() {
  if (!listener_) return 0;
  const std::int64_t cut_before = context_->connections_cut;
  listener_.reset();
  std::error_code ignored;
  if (address_.is_unix()) std::filesystem::remove(address_.path, ignored);
  return context_->connections_cut - cut_before;
}

}  // namespace levee::server
