#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <levee/clock.hpp>
#include <levee/detail/prefetch.hpp>
#include <levee/detail/segmented_array.hpp>

namespace levee::local {

using detail::Instant;

/// Knows when each bucket of the table next has an entry to expire. Timing buckets rather than
/// entries costs two bytes an entry, and a write that only extends a life need not come here.
class TimerWheel {
 public:
  explicit TimerWheel(Instant now) : cursor_(tick_of(now)), next_spoke_(cursor_) {}

  /// Makes the bucket due at `deadline`, unless it is due sooner.
  void schedule(std::uint32_t bucket, Instant deadline) {
    if (deadline != detail::never) schedule_tick(bucket, tick_of(deadline));
  }
  /// For a bucket that has taken entries from another.
  void inherit(std::uint32_t bucket, std::uint32_t from);

  void prefetch(std::uint32_t bucket) { detail::prefetch(&due_.at(bucket)); }

  /// Starts a turn that ends at `now`, or extends the one under way.
  void begin_turn(Instant now);
  /// Goes on with the turn for a bounded time, adding to `due` the buckets that are due and no
  /// longer scheduled. Returns false once the turn is over.
  bool advance(std::vector<std::uint32_t>& due);

  [[nodiscard]] static std::size_t bytes(std::size_t buckets) noexcept {
    return buckets * 3 * sizeof(std::uint32_t);
  }

 private:
  /// About a second. Zero stands for "not scheduled".
  using Tick = std::uint32_t;
  static constexpr Tick spoke_count = 64;

  static Tick tick_of(Instant time) noexcept { return static_cast<Tick>(time >> 10) + 1; }
  void schedule_tick(std::uint32_t bucket, Tick tick);

  detail::SegmentedArray<Tick, 4> due_;
  std::array<std::vector<std::uint32_t>, spoke_count> spokes_;
  Tick cursor_;
  Tick next_spoke_;  // in the current turn
  Tick passing_spoke_ = 0;
  std::vector<std::uint32_t> passing_;  // what is left of that spoke
};

}  // namespace levee::local
