#include "local/history.hpp"

#include <algorithm>
#include <utility>

namespace levee::local {
namespace {

constexpr std::size_t bytes_per_entry = 9;
// Frequencies halve after this many uses per entry, so that old fame fades.
constexpr std::size_t epoch_uses_per_entry = 32;

constexpr unsigned rows = 3;
constexpr unsigned counter_bits = 4;
constexpr unsigned counter_max = (1U << counter_bits) - 1;
constexpr std::uint64_t lowest_counter_bits = 0x1111'1111'1111'1111;

// A ghost is a 10-bit fingerprint, a region bit and a 5-bit tick. Newer ghosts push it out of its
// line long before the tick wraps, so nothing has to sweep.
constexpr unsigned tick_bits = 5;
constexpr unsigned tick_mask = (1U << tick_bits) - 1;
constexpr unsigned fingerprint_shift = tick_bits + 1;

// Keys of one line agree in the hash's top bits. Multiplying carries the other bits to the top,
// where the fingerprint (bits 54 to 63) and the counter positions (39 to 53) are read.
std::uint64_t spread(std::uint32_t hash) { return hash * std::uint64_t{0x9e37'79b9'7f4a'7c15}; }

unsigned fingerprint(std::uint32_t hash) {
  return std::max(1U, static_cast<unsigned>(spread(hash) >> 54));
}

struct Position {
  unsigned word;
  unsigned shift;
};

Position position(std::uint32_t hash, unsigned row) {
  const auto column = static_cast<unsigned>(spread(hash) >> (39 + 5 * row)) % 32;
  return {2 * row + column / 16, column % 16 * counter_bits};
}

using Counters = std::array<std::uint64_t, 2 * rows>;

unsigned counter_at(const Counters& counters, Position at) {
  return static_cast<unsigned>(counters[at.word] >> at.shift) & counter_max;
}

unsigned least_counter(const Counters& counters, std::uint32_t hash) {
  unsigned least = counter_max;
#pragma GCC unroll 3
  for (unsigned row = 0; row < rows; ++row) {
    least = std::min(least, counter_at(counters, position(hash, row)));
  }
  return least;
}

}  // namespace

History::History(std::size_t entries)
    : lines_(std::max<std::size_t>(1, entries * bytes_per_entry / sizeof(Line))),
      entries_(entries) {}

// A line is halved when it is next used, so ageing never pauses the cache.
unsigned History::halvings_owed(const Line& line) const {
  return std::min<unsigned>(static_cast<std::uint16_t>(epoch_ - line.epoch), counter_bits);
}

unsigned History::frequency(std::uint32_t hash) const {
  const Line& line = lines_[line_index(hash)];
  return least_counter(line.counters, hash) >> halvings_owed(line);
}

unsigned History::count_use(std::uint32_t hash) {
  if (++uses_ >= epoch_uses_per_entry * entries_) {
    uses_ = 0;
    ++epoch_;
  }
  Line& line = lines_[line_index(hash)];
  if (const unsigned owed = halvings_owed(line)) {
    const std::uint64_t kept = lowest_counter_bits * (counter_max >> owed);
    for (std::uint64_t& word : line.counters) word = word >> owed & kept;
    line.epoch = epoch_;
  }

  const unsigned least = least_counter(line.counters, hash);
  if (least == counter_max) return least;
  // Only the least counters rise: the others already overstate this key.
#pragma GCC unroll 3
  for (unsigned row = 0; row < rows; ++row) {
    const Position at = position(hash, row);
    line.counters[at.word] += std::uint64_t{counter_at(line.counters, at) == least} << at.shift;
  }
  return least + 1;
}

void History::add_ghost(std::uint32_t hash, Region region) {
  const auto region_bit = static_cast<unsigned>(region);
  Clock& clock = clocks_[region_bit];
  auto ghost = static_cast<std::uint16_t>(fingerprint(hash) << fingerprint_shift |
                                          region_bit << tick_bits | (clock.tick & tick_mask));
  // Older ghosts move down as far as the first free slot; without one, the oldest drops out.
  for (std::uint16_t& slot : lines_[line_index(hash)].ghosts) {
    std::swap(slot, ghost);
    if (ghost == 0) break;
  }
  if (++clock.evictions >= entries_ / ticks_per_turnover) clock = {clock.tick + 1, 0};
}

std::optional<History::Ghost> History::take_ghost(std::uint32_t hash) {
  const unsigned wanted = fingerprint(hash);
  for (std::uint16_t& slot : lines_[line_index(hash)].ghosts) {
    const unsigned ghost = slot;
    if (ghost >> fingerprint_shift != wanted) continue;
    slot = 0;
    const auto region = static_cast<Region>(ghost >> tick_bits & 1);
    const unsigned age = (tick(region) - ghost) & tick_mask;
    if (age > max_ghost_age) break;
    return Ghost{region, age};
  }
  return std::nullopt;
}

}  // namespace levee::local
