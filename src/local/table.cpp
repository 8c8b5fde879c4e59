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
  return bucket.slots.back().load().target<Bucket>();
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
  if (const unsigned empty = Bucket::find_tag(control_of(*last), 0)) [[likely]] {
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
  set_shape({.count = 1, .mask = 0});
}

std::uint32_t Table::split(const std::function<std::uint64_t(Slot)>& hash_of) {
  const std::uint32_t added = bucket_count();
  const std::uint32_t source = added - std::bit_floor(added);
  const Shape grown{.count = added + 1, .mask = std::bit_floor(added) * 2 - 1};

  // Splits go in order, so the entries that a later one will hash are known.
  if (const std::uint32_t ahead = source + 4; ahead < added) {
    for (const auto& slot : buckets_[ahead].slots) {
      detail::prefetch(slot.load().entry());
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
  set_shape(grown);
  to.for_each([&](Seat copy) {
    from.remove(from.find([&](Seat seat) { return seat.load().entry() == copy.load().entry(); }));
  });
  return source;
}

detail::Guard Table::find(const detail::KeyRef& key, bool count_hit) {
  detail::ThreadRecord& thread = detail::this_thread();
  const auto hazard = std::ranges::find_if(thread.hazards, [](const detail::Hazard& candidate) {
    return candidate.load(std::memory_order_acquire) == nullptr;
  });

  detail::Guard found;
  const auto try_seat = [&](Seat seat) {
    const Slot slot = seat.load();
    if (!slot.holds_entry()) return false;
    thread.publish<const void*>(*hazard, slot.entry());
    detail::Guard guard(slot.entry(), &*hazard);
    if (seat.load() != slot || !key.matches(*guard)) return false;
    if (count_hit) seat.cell().count_hit(slot);
    // The last hazard is only ever borrowed, so a thread that holds many handles still has one.
    found = hazard + 1 == thread.hazards.end() ? detail::Guard(slot.entry()) : std::move(guard);
    return true;
  };
  if (hazard != thread.hazards.end() && find_unlocked(key.hash, try_seat)) return found;

  // A writer may have moved or replaced the entry under the search, so only the lock proves a miss.
  lock(key.hash).find(key.hash, [&](Seat seat) {
    const Slot slot = seat.load();
    if (slot.holds_entry() && key.matches(*slot.entry())) found = detail::Guard(slot.entry());
    return static_cast<bool>(found);
  });
  return found;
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

void TableView::prefetch_entries(std::span<const std::uint64_t> hashes) const noexcept {
  struct Lead {
    const Bucket* bucket;
    std::uint8_t tag;
  };
  std::array<Lead, prefetch_group> leads;
  std::size_t count = 0;
  const Shape shape = this->shape();
  for (const std::uint64_t hash : hashes) {
    leads[count++] = {&buckets_[shape.index_of(hash)], Bucket::tag_of(hash)};
  }
  for (const Lead& lead : std::span(leads).first(count)) detail::prefetch(lead.bucket);

  // No branch depends on a bucket, since a wrong guess would cancel the fetches behind it.
  std::array<const Bucket*, prefetch_group> targets;
  for (int depth = 0; depth < 2; ++depth) {
    std::size_t overflowed = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const auto [bucket, tag] = leads[i];
      constexpr unsigned last_slot = 1U << (Bucket::width - 1);
      const std::uint64_t control = bucket->control.load(std::memory_order_relaxed);
      const Slot slot =
          bucket->slots[Bucket::first_of(Bucket::find_tag(control, tag) | last_slot)].load();
      targets[i] = slot.target<Bucket>();
      leads[overflowed] = {targets[i], tag};
      overflowed += static_cast<std::size_t>(slot.role() == Role::link);
    }
    // From the word before each header.
    for (const int offset : {-8, 56, 120}) {
      for (const Bucket* target : std::span(targets).first(count)) {
        detail::prefetch(std::bit_cast<void*>(std::bit_cast<std::uintptr_t>(target) + offset));
      }
    }
    count = overflowed;
  }
}

}  // namespace levee::detail
