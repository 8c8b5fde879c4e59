#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/keyspace.hpp"

namespace levee::server {

/// What all of a server's connections share.
struct Context {
  const engine::Keyspace keyspace;
  const std::optional<std::string> password{};
  const std::size_t max_connections = 0;
  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();

  std::atomic<std::size_t> connections{0};
  std::atomic<std::int64_t> connections_accepted{0};
  std::atomic<std::int64_t> connections_refused{0};
  std::atomic<std::size_t> buffered_bytes{0};
};

}  // namespace levee::server
