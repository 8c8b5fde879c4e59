#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "config/server.hpp"
#include "engine/keyspace.hpp"
#include "net/tls.hpp"

namespace levee::relay {
class Relay;
}

namespace levee::server {

/// One thread's commands.
struct alignas(64) Counts {
  detail::Tally all, passed;
};

/// What a reload may change.
struct Settings {
  config::ServerOptions options;
  net::Certificate certificate;
};

/// What all of a server's connections share.
struct Context {
  [[nodiscard]] bool needs_login() const { return settings->options.needs_login(); }
  [[nodiscard]] std::uint64_t total(detail::Tally Counts::* tally) const {
    std::int64_t sum = 0;
    commands.for_each([&](const Counts& counts) { sum += (counts.*tally).get(); });
    return static_cast<std::uint64_t>(sum);
  }

  local::Published<Settings> settings;
  engine::Keyspace keyspace;
  /// Null unless there is a Redis to pass commands to.
  const std::shared_ptr<relay::Relay> relay{};
  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();

  std::atomic<std::size_t> connections{0};
  std::atomic<std::int64_t> connections_accepted{0};
  std::atomic<std::int64_t> connections_refused{0};
  std::atomic<std::int64_t> connections_cut{0};  // for passing a limit of time or memory
  std::atomic<std::size_t> buffered_bytes{0};
  /// By the index of the thread that ran them.
  detail::SegmentedArray<Counts, 2> commands{};
};

}  // namespace levee::server
