#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <levee/detail/prefetch.hpp>

namespace levee::local {

enum class Region : std::uint8_t { small, main };

/// What the eviction policy remembers about keys, resident or not: how often each was wanted (a
/// count-min sketch) and which were evicted lately (ghosts). All that is known about a key lies in
/// one cache line. Answers are approximate, since keys share counters and fingerprints.
/// Not thread-safe.
class History {
 public:
  /// Each region has a clock, which ticks when it has evicted an eighth of the cache's entries.
  static constexpr unsigned ticks_per_turnover = 8;
  static constexpr unsigned max_ghost_age = ticks_per_turnover / 2;

  struct Ghost {
    Region region;  // the one that evicted it
    unsigned age;   // in ticks of that region's clock
  };

  /// Takes at most 9 bytes for each of the cache's `entries`, but at least one line.
  explicit History(std::size_t entries);

  std::size_t entries() const { return entries_; }
  std::size_t bytes() const { return lines_.size() * sizeof(Line); }
  unsigned tick(Region region) const { return clocks_[static_cast<std::size_t>(region)].tick; }

  void prefetch(std::uint32_t hash) const { detail::prefetch_to_write(&lines_[line_index(hash)]); }

  /// Recent uses of the key, from 0 to 15.
  unsigned frequency(std::uint32_t hash) const;
  /// Counts one use and returns the new frequency.
  unsigned count_use(std::uint32_t hash);

  void add_ghost(std::uint32_t hash, Region region);
  /// Finds and forgets the key's ghost, so that one eviction is evidence only once.
  std::optional<Ghost> take_ghost(std::uint32_t hash);

 private:
  struct alignas(64) Line {
    std::array<std::uint64_t, 6> counters;  // three rows of 32 four-bit counters
    std::array<std::uint16_t, 7> ghosts;    // newest first; 0 is a free slot
    std::uint16_t epoch;                    // the last halving applied to `counters`
  };
  static_assert(sizeof(Line) == 64);

  struct Clock {
    unsigned tick = 0;
    std::size_t evictions = 0;  // within this tick
  };

  std::size_t line_index(std::uint32_t hash) const {
    return static_cast<std::size_t>(std::uint64_t{hash} * lines_.size() >> 32);
  }
  unsigned halvings_owed(const Line& line) const;

  std::vector<Line> lines_;
  std::size_t entries_;
  std::size_t uses_ = 0;  // within this epoch
  std::uint16_t epoch_ = 0;
  std::array<Clock, 2> clocks_{};
};

}  // namespace levee::local
