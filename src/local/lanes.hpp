#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <levee/detail/entry.hpp>
#include <levee/detail/segmented_array.hpp>
#include <levee/stats.hpp>

#include "local/heap.hpp"
#include "local/spin_lock.hpp"
#include "local/threads.hpp"
#include "local/ticket.hpp"

namespace levee::local {

/// What a pool holds, or a change to that.
struct Totals {
  std::int64_t entries = 0;
  std::int64_t weight = 0;
  std::int64_t small_weight = 0;
  std::int64_t pinned_entries = 0;
  std::int64_t pinned_weight = 0;

  void add(detail::Role role, std::int64_t more_entries, std::int64_t more_weight) noexcept {
    entries += more_entries;
    weight += more_weight;
    small_weight += role == detail::Role::small ? more_weight : 0;
    if (role == detail::Role::pinned) [[unlikely]] {
      pinned_entries += more_entries;
      pinned_weight += more_weight;
    }
  }

  void add(const Totals& change) noexcept {
    entries += change.entries;
    weight += change.weight;
    small_weight += change.small_weight;
    pinned_entries += change.pinned_entries;
    pinned_weight += change.pinned_weight;
  }
};

/// What a thread has done to one pool since it last settled.
struct Account {
  Totals change;
  /// How far the weight may move before it must settle. The pool has set this room aside.
  std::int64_t credit = 0;
};

/// An entry that the policy or the timer wheel has yet to hear of.
struct Arrival {
  Ticket ticket;
  std::uint16_t pool;
  std::uint32_t
      weight;  // zero if it is not new, but only ends sooner than the entry that it replaced
  detail::Instant deadline;
};

/// A call that the removal listener is owed.
struct Notice {
  detail::Guard entry;
  RemovalCause cause;
};

/// Entries that have left the table and wait until no reader can be on them.
struct Retired {
  std::vector<detail::Entry*> entries;
  std::size_t survivors = 0;  // how many were still in use at the last attempt
  std::size_t weight = 0;     // of the others
};

/// One thread's unshared part of a store. A write touches its bucket and this, and nothing else;
/// the thread brings the shared structures up to date for many writes at once, by settling.
struct alignas(64) Lane {
  std::atomic<bool> busy{false};
  bool active = false;  // has settled since the last housekeeping
  bool must_settle = false;
  std::uint16_t serial = 0;
  std::int64_t flights = 0;
  std::size_t retire_limit = 0;
  std::vector<Account> accounts;
  std::vector<Arrival> arrivals;
  std::vector<Notice> notices;
  Retired retired;
  Heap::Cache blocks;
};

/// A thread enters its own lane with no atomic read-modify-write. The rare thread that needs the
/// others' lanes pays for both sides.
class Lanes {
 public:
  [[nodiscard]] Lane& of(const detail::ThreadRecord& thread) { return lanes_.at(thread.index); }

  [[gnu::always_inline]] Lane& enter(const detail::ThreadRecord& thread) {
    Lane& lane = of(thread);
    while (true) {
      thread.publish(lane.busy, true);
      if (!paused_.load()) [[likely]] {
        return lane;
      }
      leave(lane);
      for (Backoff backoff; paused_.load();) backoff.wait();
    }
  }

  static void leave(Lane& lane) noexcept { lane.busy.store(false, std::memory_order_release); }

  /// Keeps every thread out of its lane. Only the holder of the store's lock may make one.
  class Pause {
   public:
    explicit Pause(Lanes& lanes) noexcept : lanes_(lanes) {
      lanes_.paused_.store(true);
      heavy_fence();
      for_each([](const Lane& lane) {
        for (Backoff backoff; lane.busy.load();) backoff.wait();
      });
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { lanes_.paused_.store(false, std::memory_order_release); }

    template <class Visit>
    void for_each(Visit visit) const {
      lanes_.lanes_.for_each(visit);
    }

   private:
    Lanes& lanes_;
  };

 private:
  std::atomic<bool> paused_{false};
  detail::SegmentedArray<Lane, 2> lanes_;
};

}  // namespace levee::local
