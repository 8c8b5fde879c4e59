#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/keyspace.hpp"

namespace levee::relay {
class Relay;
}

namespace levee::server {

struct alignas(64) Count : detail::Tally {};

/// What all of a server's connections share.
struct Context {
  const engine::Keyspace keyspace;
  const std::optional<std::string> password{};
  const std::size_t max_connections = 0;
  /// Null unless there is a Redis to pass commands to.
  const std::shared_ptr<relay::Relay> relay{};
  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();

  std::atomic<std::size_t> connections{0};
  std::atomic<std::int64_t> connections_accepted{0};
  std::atomic<std::int64_t> connections_refused{0};
  std::atomic<std::int64_t> connections_cut{0};  // for passing a limit of time or memory
  std::atomic<std::size_t> buffered_bytes{0};
  /// By the index of the thread that ran them.
  detail::SegmentedArray<Count, 2> commands{};
};

}  // namespace levee::server
