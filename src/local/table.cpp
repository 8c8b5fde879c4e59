#include "local/table.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <span>
#include <utility>

namespace levee::local {
namespace {

constexpr unsigned last_index = Bucket::width - 1;

std::uint64_t control_of(const Bucket& bucket) noexcept {
  return bucket.control.load(std::memory_order_relaxed);
}

Bucket* next_of(const Bucket& bucket) noexcept {
  if ((control_of(bucket) & Bucket::linked) == 0) return nullptr;
  return bucket.slots.back().load(std::memory_order_relaxed).target<Bucket>();
}

/// Sets a seat's slot, then its tag and the bucket's link flag in one store.
void fill(Seat seat, std::uint8_t tag, Slot slot) noexcept {
  const unsigned shift = 8 * seat.index;
  std::uint64_t control = control_of(*seat.bucket) & ~(std::uint64_t{0xff} << shift);
  control |= std::uint64_t{tag} << shift;
  if (seat.index == last_index) {
    control = slot.role() == Role::link ? control | Bucket::linked : control & ~Bucket::linked;
  }
  seat.store(slot);
  seat.bucket->control.store(control, std::memory_order_release);
}

void move(Seat from, Seat to) noexcept {
  fill(to, from.tag(), from.load());
  fill(from, 0, {});
}

Seat first_occupied(Bucket& bucket) noexcept {
  return {&bucket, Bucket::first_of(Bucket::find_occupied(control_of(bucket)))};
}

}  // namespace

// In a chain every bucket but the last is full, and a last one that is not the head holds at least
// two slots.

void Table::Chain::add(std::uint8_t tag, Slot slot) noexcept {
  Bucket* last = &head_;
  while (Bucket* next = next_of(*last)) last = next;
  if (const std::uint64_t empty = Bucket::find_tag(control_of(*last), 0)) [[likely]] {
    fill({last, Bucket::first_of(empty)}, tag, slot);
    return;
  }
  Bucket& overflow = table_.take_overflow();
  const Seat displaced{last, last_index};
  fill({&overflow, 0}, displaced.tag(), displaced.load());
  fill({&overflow, 1}, tag, slot);
  fill(displaced, 0, Slot(&overflow, Role::link));
}

void Table::Chain::remove(Seat seat) noexcept {
  Bucket* before_last = nullptr;
  Bucket* last = &head_;
  while (Bucket* next = next_of(*last)) before_last = std::exchange(last, next);
  if (seat.bucket == last) {
    fill(seat, 0, {});
  } else {
    move(first_occupied(*last), seat);
  }
  if (before_last != nullptr && std::has_single_bit(Bucket::find_occupied(control_of(*last)))) {
    move(first_occupied(*last), {before_last, last_index});
    table_.give_overflow(*last);
  }
}

Table::Table() {
  buckets_.at(0);
  shape_.store({.count = 1, .mask = 0});
}

std::uint32_t Table::split(const std::function<std::uint64_t(Slot)>& hash_of) {
  const std::uint32_t added = bucket_count();
  const std::uint32_t source = added - std::bit_floor(added);
  const Shape grown{.count = added + 1, .mask = std::bit_floor(added) * 2 - 1};

  // Splits go in order, so the entries that a later one will hash are known.
  if (const std::uint32_t ahead = source + 4; ahead < added) {
    for (const auto& slot : buckets_[ahead].slots) {
      __builtin_prefetch(slot.load(std::memory_order_relaxed).entry());
    }
  }

  Bucket& new_head = buckets_.at(added);
  Chain from = lock(source);
  lock(new_head);
  Chain to(*this, new_head);
  from.for_each([&](Seat seat) {
    const Slot slot = seat.load();
    if (grown.index_of(hash_of(slot)) == added) to.add(seat.tag(), slot);
  });
  // Until the old copies are gone, an entry is found by either shape.
  shape_.store(grown, std::memory_order_release);
  to.for_each([&](Seat copy) {
    from.remove(from.find([&](Seat seat) { return seat.load().entry() == copy.load().entry(); }));
  });
  return source;
}

Bucket& Table::take_overflow() {
  const std::lock_guard lock(overflow_lock_);
  if (spare_overflow_.empty()) {
    for (Bucket& bucket : overflow_.emplace_back()) spare_overflow_.push_back(&bucket);
    overflow_count_.fetch_add(spare_overflow_.size(), std::memory_order_relaxed);
  }
  Bucket& bucket = *spare_overflow_.back();
  spare_overflow_.pop_back();
  return bucket;
}

void Table::give_overflow(Bucket& bucket) {
  const std::lock_guard lock(overflow_lock_);
  spare_overflow_.push_back(&bucket);
}

}  // namespace levee::local

namespace levee::detail {

Guard::Parts TableView::search(const KeyRef& key, bool count_hit) const {
  auto& table = static_cast<local::Table&>(const_cast<TableView&>(*this));
  ThreadRecord& thread = this_thread();
  const auto hazard = std::ranges::find_if(thread.hazards, [](const Hazard& candidate) {
    return candidate.load(std::memory_order_acquire) == nullptr;
  });
  const auto matches = [&](const Entry& entry) { return key.matches(entry); };

  Guard found;
  if (hazard != thread.hazards.end()) {
    table.find_unlocked(key.hash, [&](local::Seat seat) {
      found = try_slot(thread, *hazard, seat.bucket->slots[seat.index], count_hit, matches);
      return static_cast<bool>(found);
    });
    // The last hazard is only ever borrowed, so a thread that holds many handles still has one.
    if (found) return hazard + 1 == thread.hazards.end() ? Guard(found).release() : found.release();
  }

  // A writer may have moved or replaced the entry under the search, so only the lock proves a miss.
  table.lock(key.hash).find(key.hash, [&](local::Seat seat) {
    const Slot slot = seat.load();
    if (slot.holds_entry() && matches(*slot.entry())) found = Guard(slot.entry());
    return static_cast<bool>(found);
  });
  return found.release();
}

}  // namespace levee::detail
