#include "hot/counter.hpp"

#include <utility>

namespace levee::hot {

// A newcomer takes the place of a key with n reads one time in n, so a flood of keys that are read
// once pushes out each other, and little else.
Counter::Slot* Counter::claim(Set& set, std::uint64_t hash, std::uint32_t now, const Terms& terms) {
  const auto worth = [&](const Slot& slot) -> std::uint64_t {
    if (has_lapsed(slot, now)) return 0;
    return slot.is_named ? UINT32_MAX
                         : slot.count + (slot.is_warm ? 1U + terms.threshold / tenths_ : 0U);
  };
  luck_ = luck_ * 6364136223846793005U + 1442695040888963407U;
  Slot* place = nullptr;
  std::uint64_t least = UINT64_MAX;
  for (std::size_t i = 0; i < set.slots.size(); ++i) {
    Slot& slot = set.slots[(i + (luck_ >> 62U)) % set.slots.size()];
    if (slot.hash == hash) return &(slot = {hash});
    if (const std::uint64_t its = worth(slot); its < least) {
      least = its;
      place = &slot;
    }
  }
  if (place->is_named || (least > 1 && (luck_ >> 24U) % least != 0)) return nullptr;
  return &(*place = {hash});
}

void Counter::enlist(Slot& slot, Instant time, const Terms& terms, std::optional<std::string> key) {
  if (!key) return;
  slot.is_named = slot.is_warm = true;
  const Instant lapses =
      time + static_cast<std::int32_t>(slot.lapses - static_cast<std::uint32_t>(time));
  named_.emplace_back(&slot,
                      Reads{std::move(*key), 0, std::min(time, lapses - terms.window.count())});
}

std::vector<Reads> Counter::take() {
  if (named_.size() > most_named / 2) quantum_ = std::min(2 * quantum_, 1U << 20U);
  if (named_.size() < most_named / 8) quantum_ = std::max(quantum_ / 2, 1U);
  std::vector<Reads> all;
  all.reserve(named_.size());
  for (auto& [slot, reads] : named_) {
    all.emplace_back(std::move(reads)).count = slot->count;
    slot->count = 0;
    slot->is_named = false;
  }
  named_.clear();
  return all;
}

}  // namespace levee::hot
