#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>

#include "local/histogram.hpp"

namespace levee::engine {

/// What a node, a cache or a group has done in some span of time.
struct Pulse {
  enum Count : std::uint8_t {
    reads,
    local,
    shared,
    filtered,
    merged,
    loaded,
    queries,
    shed,
    failed,
    stale,
    fallback,
    passed,
    copied,
  };
  /// In that order, which is also how they are stored.
  static constexpr std::array names{"reads",    "local",   "shared", "filtered", "merged",
                                    "loaded",   "queries", "shed",   "failed",   "stale",
                                    "fallback", "passed",  "copied"};
  using Times = std::array<double, std::tuple_size_v<levee::local::Histogram::Counts>>;

  void add(const Pulse& other, double share = 1) {
    const auto add_all = [share](auto& sums, const auto& parts) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += share * parts[i];
    };
    add_all(counts, other.counts);
    add_all(waits, other.waits);
    add_all(calls, other.calls);
  }

  std::array<double, names.size()> counts{};
  /// How long readers waited after a miss, and how long calls to sources took.
  Times waits{};
  Times calls{};
};

}  // namespace levee::engine
