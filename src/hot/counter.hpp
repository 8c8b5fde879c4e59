#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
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
/// keep under a tenth of the threshold to themselves. From then on its reads are given up at once,
/// except while it rests.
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
    const auto now = static_cast<std::uint32_t>(time);
    Slot* slot = &likeliest_for(hash);
    if (slot->hash != hash || has_lapsed(*slot, now)) [[unlikely]] {
      slot = claim(hash, now, terms);
      if (slot == nullptr) return;
    }
    // The reads that are held date from the first of them.
    if (slot->count++ == 0) slot->lapses = now + static_cast<std::uint32_t>(terms.window.count());
    if (slot->count >= dues_under(terms)[slot->stage]) [[unlikely]] {
      enlist(*slot, time, terms, name());
    }
  }

  /// The same for many reads, several times faster. `name` takes a hash.
  template <class Name>
  void count_all(std::span<const std::uint64_t> hashes, Instant time, const Terms& terms,
                 Name name) {
    constexpr std::size_t ahead = 24;
    const auto now = static_cast<std::uint32_t>(time);
    Dues dues = dues_under(terms);
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      prefetch(hashes[std::min(i + ahead, hashes.size() - 1)]);
      const std::uint64_t hash = hashes[i];
      Slot& slot = likeliest_for(hash);
      if (slot.hash == hash && is_in_time(slot, now) && slot.count > 0 &&
          slot.count + 1U < dues[slot.stage]) [[likely]] {
        ++slot.count;
        continue;
      }
      count(hash, time, terms, [&] { return name(hash); });
      dues = dues_under(terms);
    }
  }

  /// Until when a key's reads can make no difference.
  using RestsUntil = std::function<Instant(const std::string& key)>;

  /// The reads of the keys that were named since the last call. They have no terms yet.
  std::vector<Reads> take(Instant now = 0, const RestsUntil& rests_until = nullptr);
  void end_rests();

 private:
  enum Stage : std::uint8_t {
    cold,
    warm,     ///< It has been named.
    named,    ///< It is in `named_`.
    resting,  ///< Its reads are dropped when it lapses.
  };
  /// For each stage, the count at which a key is named. A table, since a branch on the stage would
  /// be a coin toss.
  using Dues = std::array<std::uint32_t, 4>;

  struct Slot {
    std::uint64_t hash = 0;
    /// The low bits of the time at which its reads are too old.
    std::uint32_t lapses = 0;
    Stage stage : 2 = cold;
    std::uint32_t count : 30 = 0;
  };
  struct alignas(64) Set {
    std::array<Slot, 4> slots;
  };
  static constexpr std::size_t sets = 1 << 14;

  /// The key's slot if it has one. Which way has it is a coin toss, so this has no branch.
  [[gnu::always_inline]] Slot& likeliest_for(std::uint64_t hash) {
    auto& slots = sets_[hash % sets].slots;
    const auto has = [&](std::size_t way) { return way * std::size_t{slots[way].hash == hash}; };
    return slots[has(1) | has(2) | has(3)];
  }
  [[nodiscard]] Dues dues_under(const Terms& terms) const {
    constexpr std::uint32_t never = UINT32_MAX;
    if (named_.size() == most_named) return {never, never, never, never};
    const std::uint32_t least = std::min(quantum_, terms.threshold);
    return {std::max(least, (terms.threshold - 1) / tenths_ + 1), least, never, never};
  }
  /// Also right for a slot that has been idle since before the low bits came round.
  static bool is_in_time(const Slot& slot, std::uint32_t now) {
    // More than the longest window, since another thread's reads may be dated a little earlier.
    constexpr std::uint32_t farthest = 2 * 3'600'000;
    return slot.lapses - now - 1 < farthest;
  }
  static bool has_lapsed(const Slot& slot, std::uint32_t now) {
    return !is_in_time(slot, now) && slot.stage != named;
  }
  Slot* claim(std::uint64_t hash, std::uint32_t now, const Terms& terms);
  void enlist(Slot& slot, Instant time, const Terms& terms, std::optional<std::string> key);

  std::vector<Set> sets_{sets};
  std::vector<std::pair<Slot*, Reads>> named_;
  std::uint32_t tenths_ = 10;
  /// While many keys are named, each waits until it has this many reads to give.
  std::uint32_t quantum_ = 1;
  std::uint64_t luck_ = 1;
};

}  // namespace levee::hot
