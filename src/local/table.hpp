#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include <levee/detail/table_view.hpp>

#include "local/spin_lock.hpp"

namespace levee::local {

using detail::Bucket;
using detail::Entry;
using detail::Role;
using detail::Slot;

/// The place of one slot. It is valid until its chain is unlocked or gains or loses a slot.
struct Seat {
  Bucket* bucket = nullptr;
  unsigned index = 0;

  explicit operator bool() const noexcept { return bucket != nullptr; }
  [[nodiscard]] detail::Cell& cell() const noexcept { return bucket->slots[index]; }
  [[nodiscard]] Slot load() const noexcept { return cell().load(); }
  void store(Slot slot) const noexcept { cell().store(slot); }
  [[nodiscard]] std::uint8_t tag() const noexcept {
    return static_cast<std::uint8_t>(bucket->control.load(std::memory_order_relaxed) >> 8 * index);
  }
};

/// The first seat from `bucket` on, among those that `select(control)` picks, that `accept` takes.
template <class Select, class Accept>
[[gnu::always_inline]] inline Seat find_seat(Bucket* bucket, Select select, Accept accept) {
  while (true) {
    const std::uint64_t control = bucket->control.load(std::memory_order_acquire);
    for (unsigned found = select(control); found != 0; found &= found - 1) {
      const Seat seat{bucket, Bucket::first_of(found)};
      if (accept(seat)) return seat;
    }
    if ((control & Bucket::linked) == 0) return {};
    const Slot link = bucket->slots.back().load();
    if (link.role() != Role::link) return {};  // only a reader without the lock can see this
    bucket = link.target<Bucket>();
  }
}

/// Selects the seats that may hold a key with this hash.
inline auto tagged_as(std::uint64_t hash) noexcept {
  return [tag = Bucket::tag_of(hash)](std::uint64_t control) {
    return Bucket::find_tag(control, tag);
  };
}

/// The writers' half of the hash table.
class Table : public detail::TableView {
 public:
  /// A bucket and those that it overflows into, locked against other writers.
  class Chain {
   public:
    Chain(const Chain&) = delete;
    Chain& operator=(const Chain&) = delete;
    ~Chain() { unlock(head_); }

    /// The first occupied seat that `accept(Seat)` takes.
    template <class Accept>
    [[gnu::always_inline]] Seat find(Accept accept) const {
      return find_seat(&head_, Bucket::find_occupied, accept);
    }

    /// The same, among the seats that may hold a key with this hash.
    template <class Accept>
    [[gnu::always_inline]] Seat find(std::uint64_t hash, Accept accept) const {
      return find_seat(&head_, tagged_as(hash), accept);
    }

    template <class Visit>
    void for_each(Visit visit) const {
      find([&](Seat seat) {
        visit(seat);
        return false;
      });
    }

    void add(std::uint8_t tag, Slot slot) noexcept;
    void remove(Seat seat) noexcept;

   private:
    friend Table;
    Chain(Table& table, Bucket& head) noexcept : table_(table), head_(head) {}

    Table& table_;
    Bucket& head_;
  };

  Table();

  [[gnu::always_inline]] Chain lock(std::uint64_t hash) noexcept {
    while (true) {
      Bucket& head = bucket_of(hash);
      lock(head);
      if (&bucket_of(hash) == &head) [[likely]] {
        return {*this, head};
      }
      unlock(head);  // it was split meanwhile
    }
  }

  /// Finds and guards the key's entry. A hit takes no lock.
  detail::Guard find(const detail::KeyRef& key, bool count_hit);

  /// May miss a slot that a writer is moving.
  template <class Accept>
  [[gnu::always_inline]] Seat find_unlocked(std::uint64_t hash, Accept accept) const {
    return find_seat(&bucket_of(hash), tagged_as(hash), accept);
  }

  /// The buckets are numbered from zero, and a bucket's number is a hash that leads to it.
  [[nodiscard]] std::uint32_t bucket_count() const noexcept { return shape().count; }
  [[nodiscard]] std::uint32_t index_of(std::uint64_t hash) const noexcept {
    return shape().index_of(hash);
  }

  [[nodiscard]] bool is_crowded(std::size_t slots_in_use) const noexcept {
    // At 4 of 7 slots on average, nine buckets in ten need no overflow.
    return slots_in_use > std::size_t{bucket_count()} * 4;
  }

  /// Adds one bucket, and returns the number of the one that it was split from. One caller at a
  /// time.
  std::uint32_t split(const std::function<std::uint64_t(Slot)>& hash_of);

  [[nodiscard]] std::size_t bytes() const noexcept {
    return (bucket_count() + overflow_count_.load(std::memory_order_relaxed)) * sizeof(Bucket);
  }

 private:
  static void lock(Bucket& head) noexcept {
    for (Backoff backoff; (head.control.fetch_or(Bucket::locked, std::memory_order_acquire) &
                           Bucket::locked) != 0;) {
      while ((head.control.load(std::memory_order_relaxed) & Bucket::locked) != 0) backoff.wait();
    }
  }

  static void unlock(Bucket& head) noexcept {
    head.control.store(head.control.load(std::memory_order_relaxed) & ~Bucket::locked,
                       std::memory_order_release);
  }

  Bucket& take_overflow();
  void give_overflow(Bucket& bucket);

  // An overflow bucket is reused but never freed, so a reader who strays into one comes to no harm.
  alignas(64) SpinLock overflow_lock_;
  std::deque<std::array<Bucket, 8>> overflow_;
  std::vector<Bucket*> spare_overflow_;
  std::atomic<std::size_t> overflow_count_{0};
};

}  // namespace levee::local
