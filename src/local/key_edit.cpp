#include "local/key_edit.hpp"

#include <algorithm>
#include <utility>

namespace levee::local {
namespace {

bool was_evicted(const detail::Guard& basis, const KeyEdit& edit, Instant now) noexcept {
  return basis && now < basis->deadline() && edit.usable_entry() == nullptr;
}

}  // namespace

void KeyEdit::begin(Flight& flight) {
  if (flight_) {
    flight_.store(Slot(&flight, Role::flight));
  } else {
    chain_.add(Bucket::tag_of(key_.hash), Slot(&flight, Role::flight));
    writer_.count_flights(1);
  }
}

bool KeyEdit::end(const Flight& flight) {
  const bool is_current = this->flight() == &flight;
  if (!is_current) {
    // A key that does not equal itself, such as a NaN, cannot lead to its flight.
    flight_ = chain_.find(key_.hash,
                          [&](Seat seat) { return seat.load() == Slot(&flight, Role::flight); });
  }
  disown_flight();
  return is_current;
}

void KeyEdit::remove_flight() {
  chain_.remove(std::exchange(flight_, {}));
  writer_.count_flights(-1);
  if (entry_) locate();
}

void KeyEdit::store(Entry& entry, bool is_use) noexcept {
  const std::uint16_t pool = space_.pool_of(entry);
  if (!space_.store().pools.can_hold(pool, entry.weight())) [[unlikely]] {
    turn_away(entry, RemovalCause::evicted);
    return;
  }
  writer_.acquire(space_, entry);
  if (!entry_) {
    chain_.add(Bucket::tag_of(key_.hash), enrol(entry));
    return;
  }

  const Slot slot = entry_.load();
  Entry& old = *slot.entry();
  const std::int64_t old_weight = old.weight();
  if (space_.pool_of(old) != pool || (slot.role() == Role::pinned && usable_entry() == nullptr)) {
    writer_.charge(space_.pool_of(old), slot.role(), -1, -old_weight);
    entry_.store(enrol(entry));
  } else {
    // The new entry takes over the old one's ticket, and with it its standing with the policy.
    const unsigned hits = std::min(Slot::max_hits, slot.hits() + (is_use ? 1 : 0));
    entry_.store(Slot(&entry, slot.role(), slot.serial(), hits));
    if (std::cmp_not_equal(entry.weight(), old_weight)) {
      writer_.charge(pool, slot.role(), 0, entry.weight() - old_weight);
    }
    if (entry.deadline() < old.deadline()) {
      writer_.announce(
          {{static_cast<std::uint32_t>(key_.hash), 0}, pool, 0, space_.held_until(entry)});
    }
  }
  writer_.release(space_, old, RemovalCause::replaced);
}

void KeyEdit::turn_away(Entry& entry, RemovalCause cause) noexcept {
  if (entry_) remove_entry(RemovalCause::replaced);
  writer_.acquire(space_, entry);
  writer_.release(space_, entry, cause);
}

void KeyEdit::erase() noexcept {
  if (entry_) remove_entry(RemovalCause::erased);
}

void KeyEdit::set_pinned(bool pinned) noexcept {
  const Slot slot = entry_.load();
  if ((slot.role() == Role::pinned) == pinned) return;
  const Entry& entry = *slot.entry();
  const std::uint16_t pool = space_.pool_of(entry);
  writer_.charge(pool, slot.role(), -1, -std::int64_t{entry.weight()});
  if (pinned) {
    writer_.charge(pool, Role::pinned, 1, entry.weight());
    entry_.store(Slot(&entry, Role::pinned));  // its ticket is now stale
  } else {
    entry_.store(enrol(entry));
  }
}

void KeyEdit::remove_entry(RemovalCause cause) noexcept {
  const Slot slot = entry_.load();
  Entry& entry = *slot.entry();
  chain_.remove(entry_);
  writer_.charge(space_.pool_of(entry), slot.role(), -1, -std::int64_t{entry.weight()});
  writer_.release(space_, entry, cause);
}

Slot KeyEdit::enrol(const Entry& entry) noexcept {
  // Two entries that answered to one ticket could leave one of them beyond eviction.
  std::uint16_t serial = 0;
  for (unsigned tries = 0; tries <= Slot::serial_mask; ++tries) {
    serial = ++writer_.lane().serial & Slot::serial_mask;
    if (!chain_.find(key_.hash, [&](Seat seat) { return seat.load().serial() == serial; })) break;
  }
  const std::uint16_t pool = space_.pool_of(entry);
  writer_.charge(pool, Role::small, 1, entry.weight());
  writer_.announce({{static_cast<std::uint32_t>(key_.hash), serial},
                    pool,
                    entry.weight(),
                    space_.held_until(entry)});
  return {&entry, Role::small, serial};
}

Outcome land(Space& space, Flight& flight, detail::Loaded loaded) noexcept {
  const detail::Lifetimes& lifetimes = space.options().lifetimes;
  if (!loaded.error && !loaded.entry && loaded.cacheable && lifetimes.absent_ttl > Duration(0)) {
    loaded.entry = space.options().type->copy_key(space, flight.key());
    loaded.lifetime = std::min(loaded.lifetime, lifetimes.absent_ttl);
  }
  const Instant now = space.now();
  Entry* entry = loaded.entry.release();
  if (entry != nullptr) {
    space.date(*entry,
               loaded.written.value_or(lifetimes.age_from_load_start ? flight.stamp().time : now),
               loaded.lifetime);
  }

  Outcome outcome{
      .entry = detail::Guard(entry), .error = std::move(loaded.error), .tier = loaded.tier};
  {
    const KeyRef key = space.key_of(flight.key(), flight.hash());
    KeyEdit edit(space, key, now);
    const bool is_current = edit.end(flight);
    const bool is_compute = flight.kind() == Flight::Kind::compute;
    const bool was_cleared = flight.stamp().era != space.era();
    const bool may_store = is_current && !was_cleared && !outcome.error;
    if (is_compute && entry != nullptr && (was_cleared || was_evicted(flight.basis(), edit, now))) {
      // Readers may have seen the key gone, so the compute counts as having come just before that.
      edit.turn_away(*entry, was_cleared ? RemovalCause::cleared : RemovalCause::evicted);
    } else if (may_store && entry != nullptr && loaded.cacheable) {
      edit.store(*entry, is_compute);
    } else {
      if (may_store) edit.erase();
      if (entry != nullptr) edit.retire(*entry);
    }
  }
  flight.finish(outcome);
  return outcome;
}

detail::Guard lend(Space& space, detail::NewEntry entry) noexcept {
  const Instant now = space.now();
  space.date(*entry, now, Duration(0));
  detail::Guard guard(entry.get());
  LaneWriter(space.store(), now).retire(*entry.release());
  return guard;
}

void abandon(Space& space, Flight& flight, const Outcome& outcome) noexcept {
  {
    const KeyRef key = space.key_of(flight.key(), flight.hash());
    KeyEdit(space, key, space.now()).end(flight);
  }
  flight.finish(outcome);
}

}  // namespace levee::local
