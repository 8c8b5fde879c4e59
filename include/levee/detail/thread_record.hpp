#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace levee::detail {

/// Names an entry that a thread is reading, which keeps that entry, and no other, from being freed.
using Hazard = std::atomic<const void*>;

/// What every cache knows of one thread. A thread that ends leaves its record to the next.
struct alignas(64) ThreadRecord {
  /// Stores `value` so that later loads cannot pass the store, as seen by a thread that has run
  /// `local::heavy_fence`. Where the kernel does that thread's work, this is a plain store.
  template <class T>
  void publish(std::atomic<T>& cell, T value) const noexcept {
    if (kernel_fences) [[likely]] {
      cell.store(value, std::memory_order_release);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      cell.exchange(value);
    }
  }

  /// Small and dense: it indexes each cache's per-thread state.
  std::uint32_t index = 0;
  bool kernel_fences = false;
  /// Only this thread sets a hazard; any thread may clear one.
  std::array<Hazard, 15> hazards{};
};

/// What a thread keeps closest to hand.
struct ThreadLocals {
  ThreadRecord* record = nullptr;
  /// The record's first hazard. Until there is a record, and where the kernel does not fence, it is
  /// one that is never free, so that a hit checks for all three with one comparison.
  Hazard* quick_hazard = nullptr;
  std::uint32_t index = 0;
};

extern constinit thread_local ThreadLocals thread_locals;

ThreadRecord& register_thread();

inline ThreadRecord& this_thread() {
  ThreadRecord* record = thread_locals.record;
  if (record != nullptr) [[likely]] {
    return *record;
  }
  return register_thread();
}

}  // namespace levee::detail
