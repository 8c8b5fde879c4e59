#include "local/policy.hpp"

#include <algorithm>

namespace levee::local {
namespace {

// Shares of the total weight.
constexpr double min_small_share = 0.01;
constexpr double max_small_share = 0.9;
constexpr double main_slack = 0.01;  // more than a batch of admissions adds
// A share of the entries.
constexpr double max_window_share = 0.05;
// How far the split moves, in entries of average weight.
constexpr double ghost_step = 4;
constexpr double drift_step = 0.01;

constexpr unsigned near_ghost_ticks = History::ticks_per_turnover / 4;
constexpr unsigned refusals_per_victim = 128;
constexpr unsigned max_hand_steps = 256;
constexpr std::size_t spare_tickets = 64;
// An entry is heavy if it weighs as much as the small region, and as this many average entries.
constexpr double heavy_entries = 32;

}  // namespace

[[gnu::flatten]] void Policy::admit(Ticket ticket) {
  drop_stale_tickets(4);
  if (!history_) {
    // Until the cache fills, nothing competes for main: it takes whatever small cannot hold.
    enter_small(ticket);
    while (small_exceeds(small_share_) && !small_is_empty()) promote(pop_small());
  } else if (deserves_main(ticket.hash)) {
    promote(find_in_small(ticket));
  } else {
    enter_small(ticket);
  }
}

void Policy::vet(Ticket ticket, std::uint32_t entry_weight) {
  const double others = weight() - entry_weight;
  if (entry_weight <= small_share_ * others ||
      entry_weight * static_cast<double>(count() - 1) <= heavy_entries * others) {
    return;
  }
  fit_history();
  const Resident victim = find_victim();
  const unsigned bar = victim ? history_->frequency(victim.ticket.hash) : 0;
  if (history_->frequency(ticket.hash) >= std::max(1U, bar)) return;
  history_->count_use(ticket.hash);
  if (const Resident entry = find_in_small(ticket)) residents_.evict(entry);
}

[[gnu::flatten]] bool Policy::evict() {
  fit_history();
  while (!small_is_empty()) {
    if (!small_exceeds(small_share_) && evict_from_main()) return true;
    const Resident entry = pop_small();
    if (entry && entry.hits() == 0) {
      evict_from_small(entry);
      return true;
    }
    promote(entry);
  }
  return evict_from_main();
}

bool Policy::deserves_main(std::uint32_t hash) {
  const unsigned earlier_uses = history_->count_use(hash) - 1;
  const std::optional<History::Ghost> ghost = history_->take_ghost(hash);
  if (ghost) {
    // While main is short of its share, a key that came back need not displace anyone.
    const bool main_has_room = small_exceeds(small_share_ + main_slack);
    learn_from(*ghost);
    if (main_has_room) return true;
  } else if (earlier_uses == 0) {
    return false;
  }

  const Resident victim = find_victim();
  if (!victim) return true;
  if (victim.hits() > 0) return false;
  if (ghost && victim_is_idler_than(*ghost)) return true;
  // This miss is left out. Otherwise each key of a loop would beat the one due next.
  if (earlier_uses > history_->frequency(victim.ticket.hash)) return true;
  // One overrated victim must not shield the dead entries behind it.
  if (++refusals_ % refusals_per_victim == 0) advance_hand();
  return false;
}

/// Whether the victim has gone unread since before this ghost left small.
bool Policy::victim_is_idler_than(History::Ghost ghost) const {
  if (ghost.region != Region::small) return false;
  const unsigned tick = history_->tick(Region::small) - ghost.age;
  return main_pushes_ - main_.size() < main_pushes_at_tick_[tick % main_pushes_at_tick_.size()];
}

/// A slightly larger region would have turned this miss into a hit.
void Policy::learn_from(History::Ghost ghost) {
  if (ghost.region == Region::main) {
    resize_small(-ghost_step);
  } else if (ghost.age < near_ghost_ticks) {
    resize_small(ghost_step);
  }
}

void Policy::resize_small(double entries) {
  small_share_ =
      std::clamp(small_share_ + entries * entry_share_, min_small_share, max_small_share);
}

bool Policy::small_exceeds(double share) const {
  return static_cast<double>(residents_.totals.small_weight) > share * weight();
}

std::size_t Policy::count() const {
  return static_cast<std::size_t>(
      std::max<std::int64_t>(1, residents_.totals.entries - residents_.totals.pinned_entries));
}

double Policy::weight() const {
  return static_cast<double>(residents_.totals.weight - residents_.totals.pinned_weight);
}

void Policy::enter_small(Ticket ticket) {
  window_.push_back(ticket);
  const double length = std::min(small_share_ / 2, max_window_share) * static_cast<double>(count());
  while (static_cast<double>(window_.size()) > length) {
    // Hits just after an insertion belong to the same burst and say little about the future.
    if (const Resident entry = find_in_small(pop(window_))) {
      Residents::set_hits(entry, 0);
      small_.push_back(entry.ticket);
    }
  }
}

Resident Policy::pop_small() { return find_in_small(pop(small_.empty() ? window_ : small_)); }

void Policy::evict_from_small(const Resident& entry) {
  residents_.evict(entry);
  const unsigned next_tick = history_->tick(Region::small) + 1;
  main_pushes_at_tick_[next_tick % main_pushes_at_tick_.size()] = main_pushes_;
  history_->add_ghost(entry.ticket.hash, Region::small);
  // A main region that evicts nothing leaves no ghosts to speak for it.
  resize_small(-drift_step);
}

void Policy::promote(const Resident& entry) {
  if (entry && residents_.move_to_main(entry)) push_main(entry.ticket);
}

/// Moves the hand to an entry without hits, and returns it; false if main is empty. Gives up on a
/// long run of hot entries, since readers could otherwise keep it going for ever.
Resident Policy::find_victim() {
  for (unsigned steps = 0; !main_.empty();) {
    const Resident entry = find_in_main(main_.front());
    if (!entry) {
      pop(main_);
      continue;
    }
    if (entry.hits() == 0 || ++steps > max_hand_steps) return entry;
    // Hits reach the sketch here, off the readers' path.
    Residents::set_hits(entry, entry.hits() - 1);
    history_->count_use(entry.ticket.hash);
    advance_hand();
  }
  return {};
}

bool Policy::evict_from_main() {
  const Resident victim = find_victim();
  if (!victim) return false;
  residents_.evict(victim);
  history_->add_ghost(pop(main_).hash, Region::main);
  return true;
}

void Policy::push_main(Ticket ticket) {
  main_.push_back(ticket);
  ++main_pushes_;
}

/// Only a full cache evicts, so this is when its size in entries is known.
void Policy::fit_history() {
  const std::size_t entries = count();
  if (history_ && entries < 2 * history_->entries() && history_->entries() < 2 * entries) return;
  history_.emplace(entries);
  entry_share_ = 1 / static_cast<double>(entries);
  main_pushes_at_tick_.fill(main_pushes_);
}

/// Where entries are erased rather than evicted, their tickets would pile up without end.
bool Policy::drop_stale_tickets(int steps) {
  for (; small_.size() + main_.size() > 2 * count() + spare_tickets; --steps) {
    if (steps == 0) return true;
    if (small_.size() > main_.size()) {
      if (const Resident entry = pop_small()) small_.push_back(entry.ticket);
    } else if (const Resident entry = find_in_main(pop(main_))) {
      push_main(entry.ticket);
    }
  }
  return false;
}

Resident Policy::find_in_small(Ticket ticket) {
  const Resident entry = residents_.find(ticket);
  if (!entry || !entry.is_in_main()) return entry;
  // A stale ticket that happened to match has promoted it, and may stop matching when the bucket
  // splits. The entry's own must follow it.
  push_main(ticket);
  return {};
}

Resident Policy::find_in_main(Ticket ticket) const {
  const Resident entry = residents_.find(ticket);
  return entry && entry.is_in_main() ? entry : Resident();
}

Ticket Policy::pop(Queue& queue) {
  // A queue says which memory will be wanted, well ahead of time.
  constexpr std::size_t lookahead = 12;
  if (queue.size() > lookahead) {
    residents_.prefetch(queue[lookahead]);
    if (&queue != &window_) prefetch(queue[lookahead].hash);
  }
  const Ticket ticket = queue.front();
  queue.pop_front();
  return ticket;
}

}  // namespace levee::local
