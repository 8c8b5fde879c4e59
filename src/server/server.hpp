#pragma once

#include <cstdint>
#include <memory>

#include "config/config.hpp"
#include "engine/engine.hpp"
#include "net/address.hpp"

namespace levee::server {

struct Context;

/// Serves an engine's SQL caches over the Redis protocol, on threads of its own.
class Server {
 public:
  /// Is listening when it returns. Throws std::runtime_error if it cannot.
  Server(const config::ServerOptions& options, engine::Engine& engine);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// With the port that the system chose, if it was asked to.
  [[nodiscard]] const net::Address& address() const noexcept { return address_; }

  /// Takes all of the options that can change while it runs, and no connection is lost to that. If
  /// it throws OptionError, nothing has changed.
  void reload(const config::ServerOptions& options, NodeOptions node);

  /// Stops accepting, answers the commands that have arrived, and closes the connections.
  /// Returns how many of those it had to cut short.
  std::int64_t stop();

 private:
  class Listener;

  net::Address address_;
  std::unique_ptr<Context> context_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace levee::server
