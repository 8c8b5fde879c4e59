#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "local/invariants.hpp"
#include "support/async.hpp"

namespace levee {
namespace {

using test::check_invariants;

class Bound : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Capacities, Bound, ::testing::Values(1, 2, 100, 5000, 40'000));

TEST_P(Bound, HoldsExactlyItsCapacityAndNeverMore) {
  const int capacity = GetParam();
  LocalCache<int, int> cache({.max_entries = capacity});
  test::in_parallel(4, [&](int thread) {
    for (int key = thread; key < capacity; key += 4) cache.put(key, key);
  });
  EXPECT_EQ(cache.size(), static_cast<std::size_t>(capacity));
  for (int key = capacity; key < 3 * capacity; ++key) {
    cache.put(key, key);
    ASSERT_TRUE(cache.peek(key)) << "the newest entry was its own victim";
    ASSERT_LE(cache.size(), static_cast<std::size_t>(capacity));
  }
  EXPECT_GE(cache.size(), static_cast<std::size_t>(capacity - capacity / 100));
  check_invariants(cache);
  test::check_all_evictable(cache);
}

TEST(Bounds, CapacityCanShrinkAndGrow) {
  LocalCache<int, int> cache({.max_entries = 20'000});
  for (int key = 0; key < 20'000; ++key) cache.put(key, key);
  cache.set_capacity(100);
  EXPECT_EQ(cache.size(), 100U);
  cache.set_capacity(500);
  for (int key = -1; key >= -400; --key) cache.put(key, key);
  EXPECT_EQ(cache.size(), 500U);
  check_invariants(cache);
}

TEST(Bounds, AValueHeavierThanTheCacheRemovesTheOldOneAndNothingElse) {
  LocalCache<int, int> cache({.max_weight = 100, .weigher = [](int, int weight) {
                                return static_cast<std::size_t>(weight);
                              }});
  cache.put(1, 40);
  cache.put(2, 40);
  cache.put(1, 101);
  EXPECT_FALSE(cache.get(1));
  EXPECT_TRUE(cache.get(2));
  EXPECT_EQ(cache.weight(), 40U);
  check_invariants(cache);
}

TEST(Bounds, BytesCountWhatValuesOwn) {
  struct Page {
    int status;
    std::string body;
  };
  LocalCache<std::string, Page> cache({.max_bytes = 1'000'000});
  for (int i = 0; i < 1000; ++i) cache.put(std::to_string(i), {200, std::string(10'000, 'x')});
  EXPECT_THAT(cache.size(), ::testing::AllOf(::testing::Gt(90U), ::testing::Lt(100U)));
  check_invariants(cache);
}

TEST(HeapBytes, SeesThroughStandardTypesAndPlainStructs) {
  const std::string text(1000, 'x');
  struct Tree {
    std::string label;
    std::vector<Tree> children;
  };
  struct Mixed {
    std::optional<std::string> maybe;
    std::map<int, std::string> by_id;
    std::variant<int, std::string> either;
    std::shared_ptr<std::string> shared;
    std::array<std::string, 1> one;
    std::pair<int, Tree> tree;
  };
  const Mixed mixed{text,   {{1, text}},
                    text,   std::make_shared<std::string>(text),
                    {text}, {1, {text, {{text, {}}}}}};
  EXPECT_THAT(heap_bytes(mixed), ::testing::AllOf(::testing::Gt(7000U), ::testing::Lt(7600U)));
  EXPECT_EQ(heap_bytes(std::string("short")), 0U);
}

TEST(HeapBytes, AsksClassesAndSurvivesWhatItCannotSeeInto) {
  struct Told {
    [[nodiscard]] std::size_t heap_bytes() const { return 42; }
  };
  struct Base {
    std::string a;
  };
  struct Derived : Base {
    std::string b;
  };
  struct WithArray {
    char code[4];  // NOLINT(*-avoid-c-arrays)
    std::string name;
  };
  struct Link {
    std::shared_ptr<Link> next;
  };
  EXPECT_EQ(heap_bytes(Told()), 42U);
  EXPECT_EQ(heap_bytes(Derived()), 0U);
  EXPECT_EQ(heap_bytes(WithArray()), 0U);
  const auto ring = std::make_shared<Link>();
  ring->next = ring;
  EXPECT_LT(heap_bytes(ring), 1000U);
  ring->next = nullptr;
}

TEST(Pins, KeepAnEntryAcrossWritesUntilUnpinned) {
  LocalCache<int, int> cache({.max_entries = 10});
  EXPECT_FALSE(cache.pin(0));
  cache.put(0, 0);
  EXPECT_TRUE(cache.pin(0));
  cache.put(0, 1);
  for (int key = 1; key < 1000; ++key) cache.put(key % 50 + 1, key);
  cache.set_capacity(0);
  EXPECT_EQ(*cache.get(0), 1);
  EXPECT_EQ(cache.size(), 1U);
  cache.unpin(0);
  EXPECT_EQ(cache.size(), 0U);
  check_invariants(cache);
}

TEST(Pins, ThatFillTheCacheLeaveNoRoom) {
  LocalCache<int, int> cache({.max_entries = 1});
  cache.put(0, 0);
  cache.pin(0);
  cache.put(1, 1);
  EXPECT_FALSE(cache.get(1));
  EXPECT_TRUE(cache.get(0));
}

TEST(Bounds, ErasingWithoutEverFillingDoesNotGrowTheQueues) {
  LocalCache<int, int> cache({.max_entries = 1'000'000});
  for (int key = 0; key < 200'000; ++key) {
    cache.put(key, key);
    cache.erase(key - 1000);
  }
  check_invariants(cache);
  local::Store& store = detail::Inspector::space(cache).store();
  const std::lock_guard lock(store.lock);
  EXPECT_LT(store.pools.tickets(), 3000U);
}

template <class NextKey>
double hit_ratio(std::size_t capacity, NextKey next_key) {
  LocalCache<int, int> cache({.max_entries = capacity});
  for (int step = 0; step < 200'000; ++step) {
    if (const int key = next_key(step); !cache.get(key)) cache.put(key, key);
  }
  return cache.stats().hit_ratio();
}

// Least-recently-used eviction scores 0, 0 and 0.93 on these three.

TEST(Eviction, KeepsPartOfALoopThatDoesNotFit) {
  EXPECT_GT(hit_ratio(500, [](int step) { return step % 1000; }), 0.35);
}

TEST(Eviction, KeepsAHotSetThroughAScan) {
  EXPECT_GT(hit_ratio(1000, [](int step) { return step % 2 == 0 ? step % 1600 : -step; }), 0.45);
}

TEST(Eviction, FollowsAWorkingSetThatMoves) {
  std::mt19937 random(1);
  EXPECT_GT(hit_ratio(1000, [&](int step) { return step / 10'000 * 700 + int(random() % 700); }),
            0.85);
}

/// The hit ratio of 400 hot keys, which are read between `disturb(step)`.
double hot_ratio(LocalCache<int, int>& cache, const std::function<void(int)>& disturb) {
  std::mt19937 random(1);
  for (int step = 1; step < 100'000; ++step) {
    if (const int key = static_cast<int>(random() % 400); !cache.get(key)) cache.put(key, 1);
    disturb(step);
  }
  return cache.stats().hit_ratio();
}

TEST(Eviction, AHeavyEntryMustEarnItsPlace) {
  LocalCache<int, int> cache({.max_weight = 500, .weigher = [](int, int weight) {
                                return static_cast<std::size_t>(weight);
                              }});
  EXPECT_GT(hot_ratio(cache,
                      [&](int step) {
                        if (step % 1000 == 0) cache.put(-step, 480);
                      }),
            0.98);
  for (int tries = 0; tries < 20 && !cache.peek(-1); ++tries) cache.put(-1, 480);
  EXPECT_TRUE(cache.peek(-1));
  check_invariants(cache);
}

TEST(Eviction, PinnedEntriesDoNotSkewTheRest) {
  LocalCache<int, int> cache({.max_entries = 21'000});
  for (int key = 1000; key < 21'000; ++key) {
    cache.put(key, 1);
    cache.pin(key);
  }
  EXPECT_GT(hot_ratio(cache, [&](int step) { cache.put(-step, 1); }), 0.97);
}

TEST(Eviction, ComputingAKeyCountsAsUsingIt) {
  LocalCache<int, int> cache({.max_entries = 1000});
  int resets = 0;
  for (int step = 0; step < 100'000; ++step) {
    cache.compute(step % 2 == 0 ? step % 40 : -step, [&](const int* count) {
      resets += count == nullptr && step % 2 == 0;
      return 1;
    });
  }
  EXPECT_LT(resets, 60);
}

TEST(Eviction, AStaleTicketThatMatchesAnotherEntryDoesNotCostItItsOwn) {
  // Keys 0 and 1024 share a tag, and a bucket until the table has grown.
  struct Identity {
    std::uint64_t operator()(int key, std::uint64_t /*seed*/) const { return key; }
  };
  LocalCache<int, int, Identity> cache({.max_entries = 100'000});
  for (int key = 1; key <= 100; ++key) cache.put(key, 0);
  local::Lane& lane = detail::Inspector::space(cache).store().lanes.of(detail::this_thread());
  test::sweep_only_on_request(cache);
  cache.put(0, 0);
  cache.erase(0);
  --lane.serial;
  cache.put(1024, 0);
  for (int key = 2000; key < 12'000; ++key) cache.put(key, 0);
  test::check_all_evictable(cache);
}

}  // namespace
}  // namespace levee
