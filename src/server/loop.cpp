#include "server/loop.hpp"

#include <utility>

#include "local/threads.hpp"
#include "relay/relay.hpp"

namespace levee::server {

void Loop::Mailbox::post(std::int64_t connection, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (loop_ == nullptr) return;
  asio::post(loop_->io_, [loop = loop_, connection, task = std::move(task)] {
    const auto found = loop->connections_.find(connection);
    if (found == loop->connections_.end()) return;
    const std::shared_ptr<Connection> alive = found->second;
    task();
    alive->take_turn();
  });
}

Loop::Loop(Context& context) : context_(context), batch_(context.keyspace) {
  if (context.relay) network_.emplace(context.relay->site, events_);
  thread_ = local::start_thread("levee-serve", [this] { io_.run(); });
}

Loop::~Loop() {
  drain();
  thread_.join();
  const std::lock_guard lock(mailbox_->mutex_);
  mailbox_->loop_ = nullptr;
}

void Loop::adopt(Socket socket, std::int64_t id) {
  asio::post(io_, [this, socket = std::move(socket), id]() mutable {
    const auto connection = std::make_shared<Connection>(*this, std::move(socket), id);
    connections_.emplace(id, connection);
    connection->take_turn();
  });
}

void Loop::drain() {
  asio::post(io_, [this] {
    is_draining_ = true;
    // A copy, since those that are idle close at once.
    for (const auto& [id, connection] : decltype(connections_)(connections_))
      connection->take_turn();
    close_network_if_drained();
    work_.reset();
  });
}

void Loop::forget(std::int64_t connection) {
  connections_.erase(connection);
  --context_.connections;
  close_network_if_drained();
}

void Loop::close_network_if_drained() {
  if (network_ && is_draining_ && connections_.empty()) network_->close();
}

}  // namespace levee::server
