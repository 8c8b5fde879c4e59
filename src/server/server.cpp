#include "server/server.hpp"

#include <deque>
#include <future>
#include <utility>

#include "engine/insight/vitals.hpp"
#include "net/cores.hpp"
#include "net/listening.hpp"
#include "relay/relay.hpp"
#include "server/loop.hpp"

namespace levee::server {
namespace {

Settings settings_of(const config::ServerOptions& options) {
  net::Certificate certificate = net::load_certificate(options.tls_cert, options.tls_key);
  return {options, options.listen.is_unix() ? nullptr : std::move(certificate)};
}

engine::Front front_of(const Context& context) {
  return {.connections = context.connections,
          .refused_connections = static_cast<std::uint64_t>(context.connections_refused),
          .commands = context.total(&Counts::all),
          .passed = context.total(&Counts::passed),
          .copied = context.relay ? context.relay->copies.hits() : 0};
}

}  // namespace

/// Accepts connections, on the first loop's thread, and deals them out to the loops in turn.
class Server::Listener {
 public:
  Listener(const config::ServerOptions& options, Context& context, net::Address& address)
      : context_(context),
        loops_(make_loops(context_, options.threads.value_or(net::usable_cores()))),
        socket_(loops_.front().io(), address) {
    socket_.start({.executor = [this] { return next_loop().io().get_executor(); },
                   .admit = [this](Socket socket) { admit(std::move(socket)); },
                   .on_end = [this] { stopped_.set_value(); }});
  }

  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    asio::post(loops_.front().io(), [this] { socket_.close(); });
    stopped_.get_future().wait();
    for (Loop& loop : loops_) loop.drain();
  }

 private:
  static std::deque<Loop> make_loops(Context& context, std::size_t count) {
    std::deque<Loop> loops;
    while (loops.size() < count) loops.emplace_back(context);
    return loops;
  }

  Loop& next_loop() {
    return loops_[static_cast<std::size_t>(context_.connections_accepted) % loops_.size()];
  }

  void admit(Socket socket) {
    if (context_.connections < context_.settings->options.max_connections) {
      ++context_.connections;
      Loop& loop = next_loop();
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
  net::Listening socket_;
};

Server::Server(const config::ServerOptions& options, engine::Engine& engine)
    : address_(options.listen),
      context_(new Context{local::Published(settings_of(options)), engine::Keyspace(engine),
                           engine.has_redis() ? std::make_shared<relay::Relay>(engine) : nullptr}),
      listener_(std::make_unique<Listener>(options, *context_, address_)) {
  engine.vitals().set_front(address_.to_string(), [this] { return front_of(*context_); });
}

Server::~Server() {
  stop();
  context_->keyspace.engine().vitals().set_front("", nullptr);
}

void Server::reload(const config::ServerOptions& options, NodeOptions node) {
  Settings settings = settings_of(options);
  context_->keyspace.engine().reload(std::move(node), [&] {
    relay::Relay* const relay = context_->relay.get();
    auto asides = relay != nullptr ? relay->open() : std::vector<relay::Aside*>();
    engine::Keyspace::Routes routes = context_->keyspace.open();
    // Before a cache can be read that the old users were never meant to see.
    context_->settings.set(std::move(settings));
    if (relay != nullptr) relay->take(std::move(asides));
    context_->keyspace.take(std::move(routes));
  });
}

std::int64_t Server::stop() {
  if (!listener_) return 0;
  const std::int64_t cut_before = context_->connections_cut;
  listener_.reset();
  return context_->connections_cut - cut_before;
}

}  // namespace levee::server
