#include "hot/counter.hpp"

#include <utility>

namespace levee::hot {

// A newcomer takes the place of a key with n reads one time in n, so a flood of keys that are read
// once pushes out each other, and little else.
Counter::Slot* Counter::claim(std::uint64_t hash, std::uint32_t now, const Terms& terms) {
  auto& slots = sets_[hash % sets].slots;
  if (Slot& own = likeliest_for(hash); own.hash == hash) return &(own = {hash});
  const std::uint64_t warmth = 1 + terms.threshold / tenths_;
  const std::array<std::uint64_t, 4> bonuses{0, warmth, UINT32_MAX, warmth};
  luck_ = luck_ * 6364136223846793005U + 1442695040888963407U;
  // Ties go to a way at random. Each slot's worth has its way in its low bits, which spares
  // branches.
  const std::uint64_t shuffle = luck_ >> 62U;
  std::uint64_t least = UINT64_MAX;
  for (std::size_t way = 0; way < slots.size(); ++way) {
    const Slot& slot = slots[way];
    const std::uint64_t worth =
        (slot.count + bonuses[slot.stage]) * (has_lapsed(slot, now) ? 0 : 1);
    least = std::min(least, worth << 2U | (way ^ shuffle));
  }
  Slot& place = slots[(least & 3U) ^ shuffle];
  const std::uint64_t chance = luck_ >> 32U & 0xff'ffffU;
  if (place.stage == named || (chance * (least >> 2U)) >> 24U != 0) return nullptr;
  return &(place = {hash});
}

void Counter::enlist(Slot& slot, Instant time, const Terms& terms, std::optional<std::string> key) {
  if (!key) return;
  slot.stage = named;
  const Instant lapses =
      time + static_cast<std::int32_t>(slot.lapses - static_cast<std::uint32_t>(time));
  named_.emplace_back(&slot,
                      Reads{std::move(*key), 0, std::min(time, lapses - terms.window.count())});
}

std::vector<Reads> Counter::take(Instant now, const RestsUntil& rests_until) {
  constexpr Instant longest_rest = 10'000;
  if (named_.size() > most_named / 2) quantum_ = std::min(2 * quantum_, 1U << 20U);
  if (named_.size() < most_named / 8) quantum_ = std::max(quantum_ / 2, 1U);
  std::vector<Reads> all;
  all.reserve(named_.size());
  for (auto& [slot, reads] : named_) {
    const Instant rest = rests_until ? rests_until(reads.key) - now : 0;
    all.emplace_back(std::move(reads)).count = slot->count;
    slot->stage = rest > 0 ? resting : warm;
    // A first read would date the slot anew.
    slot->count = rest > 0 ? 1 : 0;
    if (rest > 0) slot->lapses = static_cast<std::uint32_t>(now + std::min(rest, longest_rest));
  }
  named_.clear();
  return all;
}

void Counter::end_rests() {
  for (Set& set : sets_) {
    for (Slot& slot : set.slots) {
      if (slot.stage == resting) slot = {};
    }
  }
}

}  // namespace levee::hot
