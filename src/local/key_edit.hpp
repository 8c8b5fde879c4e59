#pragma once

#include <cstdint>
#include <memory>

#include "local/flight.hpp"
#include "local/writer.hpp"

namespace levee::local {

using detail::KeyRef;

/// One key's entry and flight, locked for a change. Every write to a key goes through here.
class KeyEdit {
 public:
  /// Runs `change(KeyEdit&)` once no `compute` is working on the key.
  template <class Change>
  [[gnu::always_inline]] static auto apply(Space& space, const KeyRef& key, Instant now,
                                           Change change) {
    while (true) {
      std::shared_ptr<const Flight> computing;
      {
        KeyEdit edit(space, key, now);
        const Flight* flight = edit.flight();
        if (flight == nullptr || flight->kind() != Flight::Kind::compute) [[likely]] {
          return change(edit);
        }
        computing = flight->shared_from_this();
      }
      computing->forbid_reentry();
      computing->wait_until_finished();
      now = space.now();
    }
  }

  /// Never waits for a `compute`.
  [[gnu::always_inline]] KeyEdit(Space& space, const KeyRef& key, Instant now)
      : space_(space),
        key_(key),
        writer_(space.store(), now),
        chain_(space.store().table.lock(key.hash)) {
    locate();
  }

  /// The key's entry, if it may be served.
  [[nodiscard]] const Entry* usable_entry() const noexcept {
    const Entry* entry = entry_ ? entry_.load().entry() : nullptr;
    return entry != nullptr && space_.is_usable(*entry, writer_.now()) ? entry : nullptr;
  }
  [[nodiscard]] bool has_entry() const noexcept { return static_cast<bool>(entry_); }
  [[nodiscard]] Flight* flight() const noexcept {
    return flight_ ? flight_.load().target<Flight>() : nullptr;
  }
  [[nodiscard]] Instant now() const noexcept { return writer_.now(); }
  /// What a flight that began now would carry.
  [[nodiscard]] Flight::Stamp stamp() const noexcept { return {space_.era(), writer_.now()}; }

  /// Takes the key's flight out of the table, so that nobody joins it and it stores nothing.
  void disown_flight() {
    if (flight_) [[unlikely]] {
      remove_flight();
    }
  }
  /// Takes `flight` out of the table, if it is there. Returns whether it was the key's flight.
  bool end(const Flight& flight);
  /// Makes `flight` the key's flight. It must land before it is destroyed.
  void begin(Flight& flight);

  /// Each of these four ends the edit. A store that `is_use` counts with the policy as a hit does.
  void store(Entry& entry, bool is_use) noexcept;
  void erase() noexcept;
  void set_pinned(bool pinned) noexcept;

  /// Removes the key's entry, and reports `entry` as having been stored and removed at once.
  void turn_away(Entry& entry, RemovalCause cause) noexcept;
  /// Takes charge of an entry that never counted as stored.
  void retire(Entry& entry) noexcept { writer_.retire(entry); }

 private:
  [[gnu::always_inline]] void locate() {
    entry_ = flight_ = {};
    chain_.find(key_.hash, [&](Seat seat) {
      const Slot slot = seat.load();
      if (slot.holds_entry()) [[likely]] {
        if (key_.matches(*slot.entry())) entry_ = seat;
      } else if (key_.matches(slot.target<Flight>()->key())) {
        flight_ = seat;
      }
      return false;
    });
  }

  void remove_flight();
  void remove_entry(RemovalCause cause) noexcept;
  /// A slot for `entry` as a newcomer to its pool, which is told to expect it.
  Slot enrol(const Entry& entry) noexcept;

  Space& space_;
  const KeyRef& key_;
  LaneWriter writer_;
  Table::Chain chain_;
  Seat entry_;
  Seat flight_;
};

/// Ends a flight: stores what it loaded if it is still the key's flight, and answers its readers.
Outcome land(Space& space, Flight& flight, detail::Loaded loaded) noexcept;
/// Hands readers an entry that is never stored.
detail::Guard lend(Space& space, detail::NewEntry entry) noexcept;
/// Ends a flight with `outcome`, and stores nothing.
void abandon(Space& space, Flight& flight, const Outcome& outcome) noexcept;

}  // namespace levee::local
