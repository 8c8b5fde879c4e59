#pragma once

#include <algorithm>
#include <cstddef>

// How a node's `memory` is divided. Some is left for values on their way from a source to a reader.

namespace levee::engine {

inline constexpr std::size_t most_in_transit = 24'000'000;

/// What entries, and the store's overhead, may take.
constexpr std::size_t capacity_within(std::size_t memory) {
  return memory - std::min(memory / 10, most_in_transit);
}

/// The reverse.
constexpr std::size_t memory_around(std::size_t capacity) {
  return capacity + std::min(capacity / 9, most_in_transit);
}

/// However many junk keys are asked for, they push out no more than this.
constexpr std::size_t absent_share_of(std::size_t memory) { return memory / 10; }

constexpr std::size_t quota_share_of(std::size_t memory) { return memory / 10 * 8; }

}  // namespace levee::engine
