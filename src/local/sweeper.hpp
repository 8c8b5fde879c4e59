#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "local/table.hpp"

namespace levee::local {

class SoleWriter;
class Store;

/// The work on a store that no read or write asks for: removing entries that have ended, and moving
/// entries off sparse pages. It takes the store's lock for a few buckets at a time.
class Sweeper {
 public:
  enum class Effort : std::uint8_t { routine, thorough };

  explicit Sweeper(Store& store) : store_(store) {}

  /// One round of all the work. The caller holds no lock. Several threads may share a round.
  void tidy(Effort effort);

  /// If cleared entries are common enough to find quickly, removes some and returns true.
  bool purge_some(SoleWriter& writer) noexcept;
  /// Removes every cleared entry before the lock is let go.
  void purge_all(SoleWriter& writer) noexcept;
  /// If pages have grown sparse, does a share of the compaction that keeps pace with eviction.
  void compact_some(SoleWriter& writer, std::size_t evicted) noexcept;

  // These two need no lock.
  void add_dead_weight(std::int64_t weight) noexcept {
    dead_weight_.fetch_add(weight, std::memory_order_relaxed);
  }
  /// Says that some lane may hold retired entries or free blocks.
  void expect_leftovers() noexcept {
    if (!has_leftovers_.load(std::memory_order_relaxed)) has_leftovers_.store(true);
  }

 private:
  void gather_lanes(SoleWriter& writer);
  void expire();
  void purge(Effort effort);
  /// Removes the bucket's entries that have ended, and returns the earliest deadline of the rest.
  detail::Instant sweep(SoleWriter& writer, std::uint32_t bucket) noexcept;
  /// Returns whether a compaction is still under way.
  bool compact(SoleWriter& writer, std::size_t buckets) noexcept;
  void move_if_draining(SoleWriter& writer, Seat seat) noexcept;

  Store& store_;
  std::atomic<unsigned> rounds_with_dead_{0};

  std::uint32_t purge_cursor_ = 0;
  bool is_compacting_ = false;
  std::uint32_t compaction_cursor_ = 0;
  std::size_t stubborn_slack_ = 0;  // what the last compaction could not get back

  alignas(64) std::atomic<std::int64_t> dead_weight_{0};
  std::atomic<bool> has_leftovers_{false};
};

}  // namespace levee::local
