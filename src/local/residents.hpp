#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "local/lanes.hpp"
#include "local/table.hpp"
#include "local/ticket.hpp"

namespace levee::local {

class Store;

/// An entry that a ticket led to, as it was a moment ago.
struct Resident {
  Ticket ticket{};
  Seat seat{};
  Slot slot{};

  explicit operator bool() const noexcept { return static_cast<bool>(seat); }
  [[nodiscard]] bool is_in_main() const noexcept { return slot.role() == Role::main; }
  [[nodiscard]] unsigned hits() const noexcept { return slot.hits(); }
};

/// The policy's view of one pool's entries in the table. Writers go on meanwhile, so each change
/// here does nothing if its entry has gone.
class Residents {
 public:
  Residents(Store& store, std::uint16_t pool);

  [[nodiscard]] Resident find(Ticket ticket) const noexcept;
  void prefetch(Ticket ticket) const noexcept { table_.prefetch_bucket_to_write(ticket.hash); }

  static void set_hits(const Resident& resident, unsigned hits) noexcept {
    resident.seat.cell().set_hits(resident.slot, hits);
  }

  /// Also forgets its hits. Returns false if the entry has gone.
  bool move_to_main(const Resident& resident) noexcept;
  /// Takes the entry out of the table and adds it to `evicted`.
  void evict(const Resident& resident);

  /// Up to date but for what lanes have yet to settle.
  Totals totals;
  std::vector<Entry*> evicted;

 private:
  [[nodiscard]] Seat find_own(const Table::Chain& chain, const Resident& resident) const noexcept;
  [[nodiscard]] std::int64_t weight_of(const Entry& entry) const noexcept {
    return counts_entries_ ? 1 : entry.weight();  // which spares the wait for the entry's memory
  }

  Store& store_;
  Table& table_;
  std::uint16_t pool_;
  bool counts_entries_;
};

}  // namespace levee::local
