#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "local/history.hpp"
#include "local/residents.hpp"
#include "local/ticket_queue.hpp"

namespace levee::local {

/// Chooses what to evict. New entries prove themselves in a small FIFO; proven ones live in the
/// main region, a CLOCK. A key that comes back skips the trial if it is a better bet than main's
/// next victim, by recency or by frequency. Ghosts tell which region would gain from more room.
///
/// The ideas come from S3-FIFO (the queues), Clock2Q+ (the window), TinyLFU (the frequency test),
/// LIRS (the recency test) and ARC (the moving split). One thread at a time may use it.
class Policy {
 public:
  explicit Policy(Residents& residents) : residents_(residents) {}

  /// Worth calling for a whole batch before admitting it.
  void prefetch(std::uint32_t hash) const {
    if (history_) history_->prefetch(hash);
  }

  /// Takes charge of an entry that has just been inserted in the small region.
  void admit(Ticket ticket);

  /// Before room is made for a new entry: evicts it instead, if it would push out many entries that
  /// are wanted more.
  void vet(Ticket ticket, std::uint32_t entry_weight);

  /// Looks at up to `steps` tickets if many are stale. Returns whether many still are.
  bool drop_stale_tickets(int steps);

  /// Evicts one resident, unless a writer removes it first. False if there is none.
  bool evict();

  [[nodiscard]] std::size_t tickets() const {
    return window_.size() + small_.size() + main_.size();
  }
  [[nodiscard]] std::size_t bytes() const {
    return tickets() * sizeof(Ticket) + (history_ ? history_->bytes() : 0);
  }

 private:
  using Queue = TicketQueue;

  bool deserves_main(std::uint32_t hash);
  [[nodiscard]] bool victim_is_idler_than(History::Ghost ghost) const;
  void learn_from(History::Ghost ghost);
  void resize_small(double entries);
  [[nodiscard]] bool small_exceeds(double share) const;
  [[nodiscard]] bool small_is_empty() const { return window_.empty() && small_.empty(); }
  /// These two leave out pinned entries, which take no part.
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] double weight() const;

  void enter_small(Ticket ticket);
  Resident pop_small();
  void evict_from_small(const Resident& entry);
  void promote(const Resident& entry);

  Resident find_victim();
  bool evict_from_main();
  void advance_hand() { push_main(pop(main_)); }
  void push_main(Ticket ticket);

  void fit_history();
  Resident find_in_small(Ticket ticket);
  [[nodiscard]] Resident find_in_main(Ticket ticket) const;
  Ticket pop(Queue& queue);

  Residents& residents_;
  Queue window_;  // the newest part of the small region
  Queue small_;   // the rest of it
  Queue main_;
  std::optional<History> history_;  // made when the cache first fills
  double small_share_ = 0.1;        // of the total weight
  double entry_share_ = 0;
  unsigned refusals_ = 0;
  // Tickets carry no time, but a ticket's place in the sequence of pushes dates it.
  std::uint64_t main_pushes_ = 0;
  std::array<std::uint64_t, std::size_t{2} * History::max_ghost_age> main_pushes_at_tick_{};
};

}  // namespace levee::local
