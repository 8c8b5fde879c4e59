#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <levee/detail/prefetch.hpp>

#include "hot/report.hpp"

namespace levee::hot {

/// Counts one node's reads by the hashes of their keys, in a table of fixed size, and gives up
/// those of the keys that could be hot. It may lose reads but never invents one. It has no locks or
/// clock.
///
/// A key is named once it has a tenth of its node's share of the threshold, so all nodes together
/// keep under a tenth of the threshold to themselves. From then on its reads are given up at once.
class Counter {
 public:
  /// The most keys that one `take` gives.
  static constexpr std::size_t most_named = 1024;

  void set_nodes(std::size_t nodes) {
    tenths_ = 10 * static_cast<std::uint32_t>(std::max<std::size_t>(nodes, 1));
  }

  void prefetch(std::uint64_t hash) const { detail::prefetch_to_write(&sets_[hash % sets]); }

  /// For a read at `time` or later, under the loosest terms that its key can have. `name()` gives
  /// the key, or nothing if that is not known just now.
  template <class Name>
  [[gnu::always_inline]] void count(std::uint64_t hash, Instant time, const Terms& terms,
                                    Name name) {
    Set& set = sets_[hash % sets];
    const auto now = static_cast<std::uint32_t>(time);
    // Which way has the key is a coin toss, so this has no branch.
    std::size_t way = 0;
    for (std::size_t other = 1; other < set.slots.size(); ++other)
      way += set.slots[other].hash == hash ? other : 0;
    Slot* slot = &set.slots[way % set.slots.size()];
    if (slot->hash != hash || has_lapsed(*slot, now)) [[unlikely]] {
      slot = claim(set, hash, now, terms);
      if (slot == nullptr) return;
    }
    // The reads that are held date from the first of them.
    if (slot->count++ == 0) slot->lapses = now + static_cast<std::uint32_t>(terms.window.count());
    if (slot->count < std::min(quantum_, terms.threshold) || slot->is_named) [[likely]] {
      return;
    }
    if (slot->is_warm || std::uint64_t{slot->count} * tenths_ >= terms.threshold) {
      if (named_.size() < most_named) enlist(*slot, time, terms, name());
    }
  }

  /// The reads of the keys that were named since the last call. They have no terms yet.
  std::vector<Reads> take();

 private:
  struct Slot {
    std::uint64_t hash = 0;
    /// The low bits of the time at which its reads are too old.
    std::uint32_t lapses = 0;
    std::uint32_t count : 30 = 0;
    /// It is in `named_`, or has been.
    bool is_named : 1 = false;
    bool is_warm : 1 = false;
  };
  struct alignas(64) Set {
    std::array<Slot, 4> slots;
  };
  static constexpr std::size_t sets = 1 << 14;

  /// Also right for a slot that has been idle since before the low bits came round.
  static bool has_lapsed(const Slot& slot, std::uint32_t now) {
    constexpr std::uint32_t longest_window = 3'600'000;
    return slot.lapses - now - 1 >= longest_window && !slot.is_named;
  }
  Slot* claim(Set& set, std::uint64_t hash, std::uint32_t now, const Terms& terms);
  void enlist(Slot& slot, Instant time, const Terms& terms, std::optional<std::string> key);

  std::vector<Set> sets_{sets};
  std::vector<std::pair<Slot*, Reads>> named_;
  std::uint32_t tenths_ = 10;
  /// While many keys are named, each waits until it has this many reads to give.
  std::uint32_t quantum_ = 1;
  std::uint64_t luck_ = 1;
};

}  // namespace levee::hot
