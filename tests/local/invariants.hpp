#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <mutex>
#include <set>
#include <utility>

#include <levee/local_cache.hpp>

#include "local/store.hpp"

namespace levee::detail {

struct Inspector {
  template <class Cache>
  static Space& space(const Cache& cache) {
    return cache.core_.space();
  }

  template <class Cache>
  static void finish_loads(const Cache& cache) {
    cache.core_.shut_down();
  }
};

}  // namespace levee::detail

namespace levee::test {

/// A hash that sends all keys to four buckets with one tag, so that chains grow long.
struct CollidingHash {
  std::uint64_t operator()(int key, std::uint64_t /*seed*/) const { return key % 4; }
};

/// For a test that counts what `clean_up` has done, which the background thread might be doing.
template <class Cache>
void sweep_only_on_request(Cache& cache) {
  detail::Inspector::space(cache).store().stop_housekeeping();
}

/// Checks that the table, the counts and the policy agree. No other thread may be using the cache,
/// and the background one no longer will.
template <class Cache>
void check_invariants(Cache& cache) {
  detail::Space& space = detail::Inspector::space(cache);
  local::Store& store = space.store();
  sweep_only_on_request(cache);
  cache.clean_up();
  const std::lock_guard lock(store.lock);

  local::Totals found;

  for (std::uint32_t bucket = 0; bucket < store.table.bucket_count(); ++bucket) {
    std::set<std::pair<std::uint8_t, unsigned>> tickets;
    store.table.lock(bucket).for_each([&](local::Seat seat) {
      const detail::Slot slot = seat.load();
      ASSERT_TRUE(slot.holds_entry()) << "a flight was left in the table";
      const detail::Entry& entry = *slot.entry();
      const std::uint64_t hash = space.hash_of(entry);
      EXPECT_EQ(store.table.index_of(hash), bucket);
      EXPECT_EQ(seat.tag(), detail::Bucket::tag_of(hash));
      EXPECT_TRUE(space.is_usable(entry, space.now())) << "the sweep missed an entry";
      found.add(slot.role(), 1, entry.weight());
      if (slot.role() != detail::Role::pinned) {
        EXPECT_TRUE(tickets.emplace(seat.tag(), slot.serial()).second) << "a shared ticket";
      }
    });
  }

  const local::Totals& counted = store.pools.totals(0);
  EXPECT_EQ(counted.entries, found.entries);
  EXPECT_EQ(counted.weight, found.weight);
  EXPECT_EQ(counted.small_weight, found.small_weight);
  EXPECT_EQ(counted.pinned_weight, found.pinned_weight);
  EXPECT_EQ(cache.size(), static_cast<std::size_t>(found.entries));
  EXPECT_EQ(cache.weight(), static_cast<std::size_t>(found.weight));
  if (found.weight != found.pinned_weight) {
    EXPECT_LE(cache.weight(), cache.capacity());
  }
}

/// Checks that the policy has lost track of no entry. It empties the cache, which has no pins.
template <class Cache>
void check_all_evictable(Cache& cache) {
  cache.set_capacity(0);
  EXPECT_EQ(cache.size(), 0U);
  check_invariants(cache);
}

}  // namespace levee::test
