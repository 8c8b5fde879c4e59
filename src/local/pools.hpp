#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <levee/detail/segmented_array.hpp>

#include "local/lanes.hpp"
#include "local/policy.hpp"
#include "local/residents.hpp"

namespace levee::local {

class SoleWriter;
class Store;

/// Keeps a store within its capacity. Each pool has its own limit and its own order of eviction;
/// the main pool gets what the others do not use.
///
/// Once a write has returned, the entries and the credit that lanes hold fit in the capacity.
class Pools {
 public:
  /// The most insertions that a lane makes before it settles.
  static constexpr std::size_t batch = 32;

  explicit Pools(Store& store);

  // These two need no lock.
  [[nodiscard]] std::size_t capacity() const noexcept {
    return static_cast<std::size_t>(capacity_.load(std::memory_order_relaxed));
  }
  [[nodiscard]] bool can_hold(std::uint16_t pool, std::uint32_t weight) const noexcept {
    return weight == 1 || (weight < Entry::max_weight &&
                           weight <= pools_[pool]->limit.load(std::memory_order_relaxed));
  }

  std::uint16_t add(std::size_t quota);

  /// Takes in what the writer's lane has done, makes room for it, and gives the lane new credit.
  void settle(SoleWriter& writer) noexcept;
  /// Takes in what every lane has done, and all credit.
  void recall(const Lanes::Pause& pause) noexcept;

  /// Moves the capacity a bounded amount of work nearer to `target`. Returns whether it is there.
  bool step_towards(SoleWriter& writer, std::size_t target) noexcept;

  /// Does a bounded share of that work, and returns whether there is more.
  bool drop_stale_tickets() noexcept;

  [[nodiscard]] Totals& totals(std::uint16_t pool) noexcept {
    return pools_[pool]->residents.totals;
  }
  [[nodiscard]] std::int64_t weight() const noexcept;
  [[nodiscard]] std::size_t tickets() const noexcept;
  [[nodiscard]] bool has_active_lanes() const noexcept { return active_lanes_ != 0; }

 private:
  struct Pool {
    Pool(Store& store, std::uint16_t id) : residents(store, id), policy(residents) {}

    [[nodiscard]] std::int64_t used() const noexcept { return residents.totals.weight + credit; }

    std::atomic<std::int64_t> limit{0};
    alignas(64) Residents residents;
    Policy policy;
    std::int64_t credit = 0;  // held by lanes
    bool is_full = false;
  };

  void take_accounts(Lane& lane) noexcept;
  void take_arrivals(Lane& lane, std::size_t leave) noexcept;
  void grow_table() noexcept;
  void update_main_limit() noexcept;
  [[nodiscard]] std::int64_t allowance(const Pool& pool) const noexcept;
  void make_room(SoleWriter& writer, Pool& pool) noexcept;
  void evict_to(SoleWriter& writer, Pool& pool, std::int64_t target) noexcept;
  void release_evicted(SoleWriter& writer, Pool& pool) const noexcept;
  [[nodiscard]] std::size_t retire_limit() const noexcept;

  Store& store_;
  std::int64_t flights_ = 0;
  std::int64_t active_lanes_ = 0;
  std::uint16_t count_ = 0;
  alignas(64) std::atomic<std::int64_t> capacity_;
  detail::SegmentedArray<std::unique_ptr<Pool>, 2> pools_;
};

}  // namespace levee::local
