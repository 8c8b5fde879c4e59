#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

#include <levee/clock.hpp>

// The limits of one trip to a source.

namespace levee::source {

/// Says whether a query should stop: its time is up, or the node is closing. Cheap to call.
using Cancelled = std::function<bool()>;

/// How often a wait on the network asks that.
inline constexpr Duration cancellation_tick{10};

/// A key whose value would be longer than this fails.
inline constexpr std::size_t max_value_size = std::size_t{64} << 20U;
inline constexpr const char* value_too_large = "the value is over 64 MiB";
inline constexpr const char* several_rows =
    "several rows have this key; make it unique, or set rows = \"many\"";

/// Where keys are looked up one after another, the trip gives up on the rest after this long, so
/// that a slow key does not use up the time of those beside it.
constexpr Duration longest_batch(Duration timeout) { return timeout / 8; }

/// How long reading the schema may take. That is quick, unless it waits for a lock or a network.
constexpr Duration inspection_time(Duration timeout) {
  return std::max<Duration>(timeout, std::chrono::seconds(2));
}

inline constexpr Duration longest_scan = std::chrono::minutes(10);

/// Becomes true once `span` has passed, on the system's clock.
inline Cancelled after(Duration span) {
  return [span, start = std::chrono::steady_clock::now()] {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start) > span;
  };
}

}  // namespace levee::source
