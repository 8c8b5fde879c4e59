#include "local/residents.hpp"

#include "local/store.hpp"

namespace levee::local {
namespace {

bool answers(Slot slot, Ticket ticket) noexcept {
  return slot.holds_entry() && slot.role() != Role::pinned && slot.serial() == ticket.serial;
}

}  // namespace

Residents::Residents(Store& store, std::uint16_t pool)
    : store_(store),
      table_(store.table),
      pool_(pool),
      counts_entries_(store.options.unit == detail::Unit::entries) {}

Resident Residents::find(Ticket ticket) const noexcept {
  Resident resident{.ticket = ticket};
  const auto accept = [&](Seat seat) {
    resident.slot = seat.load();
    return answers(resident.slot, ticket);
  };
  resident.seat = table_.find_unlocked(ticket.hash, accept);
  // A ticket wrongly thought stale would leave its entry beyond eviction, so the lock must confirm.
  if (!resident.seat) resident.seat = table_.lock(ticket.hash).find(ticket.hash, accept);
  return resident;
}

Seat Residents::find_own(const Table::Chain& chain, const Resident& resident) const noexcept {
  return chain.find(resident.ticket.hash, [&](Seat seat) {
    const Slot slot = seat.load();
    // Serials repeat, so a stale ticket can name another pool's entry.
    return answers(slot, resident.ticket) && slot.role() == resident.slot.role() &&
           (counts_entries_ || store_.space_of(*slot.entry()).pool_of(*slot.entry()) == pool_);
  });
}

bool Residents::move_to_main(const Resident& resident) noexcept {
  const Table::Chain chain = table_.lock(resident.ticket.hash);
  const Seat seat = find_own(chain, resident);
  if (!seat) return false;
  const Entry* entry = seat.load().entry();
  seat.store(Slot(entry, Role::main, resident.ticket.serial));
  totals.small_weight -= weight_of(*entry);
  return true;
}

void Residents::evict(const Resident& resident) {
  Table::Chain chain = table_.lock(resident.ticket.hash);
  const Seat seat = find_own(chain, resident);
  if (!seat) return;
  Entry* entry = evicted.emplace_back(seat.load().entry());
  detail::prefetch(entry);
  chain.remove(seat);
  totals.add(resident.slot.role(), -1, -weight_of(*entry));
}

}  // namespace levee::local
