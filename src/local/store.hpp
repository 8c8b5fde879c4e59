#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <levee/detail/local_core.hpp>
#include <levee/detail/space.hpp>

#include "local/heap.hpp"
#include "local/housekeeper.hpp"
#include "local/lanes.hpp"
#include "local/pools.hpp"
#include "local/spin_lock.hpp"
#include "local/sweeper.hpp"
#include "local/table.hpp"
#include "local/timer_wheel.hpp"

namespace levee::local {

using detail::Space;

/// A table and a memory budget, shared by one or more spaces.
///
/// Locks nest in this order: `lock` or the thread's own lane, then a chain of the table, then the
/// heap. Of the app's code, only a key's hash and `==` ever run under one.
class Store {
 public:
  /// What the table, the policy and the wheel spend on each entry. Byte weights include it.
  static constexpr std::size_t overhead_per_entry = 40;

  /// The byte weight of an entry whose block has this size.
  static constexpr std::size_t bytes_for(std::size_t block_size) noexcept {
    return Heap::footprint(block_size) + overhead_per_entry;
  }

  /// A store that is swept in the background.
  static std::shared_ptr<Store> make(detail::StoreOptions store_options);

  explicit Store(detail::StoreOptions store_options);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// Sets aside a part of the capacity. What the pool does not use stays with the main pool, 0.
  std::uint16_t add_pool(std::size_t quota);
  Space& add_space(Space::Options space_options);
  /// Throws OptionError if no store can have so many.
  static void check_space_count(std::size_t count);

  /// Evicts what no longer fits, letting other writers in as it goes.
  void set_capacity(std::size_t capacity);

  /// Ends the background work, and with it the calls to listeners that no write caused.
  void stop_housekeeping() noexcept { housekeeping_.reset(); }

  [[nodiscard]] Space& space_of(const Entry& entry) const noexcept {
    return *spaces_[entry.space()];
  }
  [[nodiscard]] Instant now() const noexcept { return detail::read_clock(options.clock.get()); }

  const detail::StoreOptions options;
  std::unique_ptr<Heap> heap = std::make_unique<Heap>();
  Lanes lanes;

 private:
  detail::SegmentedArray<std::unique_ptr<Space>, 2> spaces_;
  std::uint32_t space_count_ = 0;

 public:
  Table table;

  alignas(64) SpinLock lock;  // guards the rest, and the table's growth
  Pools pools;
  TimerWheel wheel;
  Sweeper sweeper;

 private:
  std::optional<Chore> housekeeping_;
};

}  // namespace levee::local
