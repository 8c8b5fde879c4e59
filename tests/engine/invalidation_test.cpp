#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <random>

#include "engine/fake_source.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::start;
using ::testing::ElementsAre;
using Invalidation = test::NodeTest;

TEST_F(Invalidation, DropsValuesAndAbsencesOfOneCacheOnly) {
  const auto cache = open();
  const auto other = node.cache<int, int>("other", {}, [](int key) { return -key; });
  source.gate.open();
  std::ignore = cache.get_many({1, 2, 9});
  EXPECT_EQ(*other.get(1), -1);
  source.commit(1, 11);
  source.commit(9, 90);
  cache.invalidate(1);
  cache.invalidate(9);
  EXPECT_EQ(*cache.get(1) + *cache.get(9), 101);
  EXPECT_EQ(cache.get(2).tier(), Tier::local);
  cache.clear();
  EXPECT_EQ(cache.get(2).tier(), Tier::source);
  EXPECT_EQ(other.get(1).tier(), Tier::local);
}

TEST_F(Invalidation, ALoadThatRacedIsNeitherJoinedNorStored) {
  for (const bool clears : {false, true}) {
    for (const bool old_load_ends_last : {false, true}) {
      std::array<test::Gate, 2> gates;
      std::atomic<int> version = 0;
      Node racing;
      const auto cache = racing.cache<int, int>("versions", {}, [&](int) {
        const int read = version;
        gates.at(read).pass();
        return read;
      });
      std::array<std::future<Result<int>>, 2> readers;
      readers[0] = start(cache.get_async(1));
      gates[0].await_arrivals(1);
      version = 1;
      clears ? cache.clear() : cache.invalidate(1);
      readers[1] = start(cache.get_async(1));
      for (const int next : old_load_ends_last ? std::array{1, 0} : std::array{0, 1}) {
        gates.at(next).open();
        EXPECT_EQ(*readers.at(next).get(), next);
        if (next == 0 && !old_load_ends_last) {
          EXPECT_EQ(cache.size(), 0U);
        }
      }
      EXPECT_EQ(*cache.get(1), 1);
      EXPECT_EQ(cache.stats().loads, 2U);
    }
  }
}

TEST_F(Invalidation, AClearDuringTheFirstLoadMakesTheNextReadLoadAgain) {
  const auto cache = open();
  auto first = start(cache.get_async(9));
  source.gate.await_arrivals(1);
  source.commit(9, 90);
  cache.clear();
  source.gate.open();
  EXPECT_TRUE(first.get().absent());
  EXPECT_EQ(*cache.get(9), 90);
}

TEST_F(Invalidation, OfAKeyThatStillWaitsItsTurnCostsNoSecondLoad) {
  const auto cache = open({.max_concurrency = 1});
  auto blocker = start(cache.get_async(2));
  source.gate.await_arrivals(1);
  auto before = start(cache.get_async(1));
  cache.invalidate(1);
  auto after = start(cache.get_async(1));
  source.gate.open();
  EXPECT_EQ(*before.get() + *after.get(), 20);
  EXPECT_EQ(cache.get(1).tier(), Tier::local);
  EXPECT_THAT(source.calls(), ElementsAre(ElementsAre(2), ElementsAre(1)));
}

TEST_F(Invalidation, NoReadEverReturnsAValueOlderThanAnAcknowledgedOne) {
  constexpr int keys = 4;
  std::array<std::atomic<int>, keys> committed{};
  std::array<std::atomic<int>, keys> acknowledged{};
  Node racing({.clock = clock});
  const auto cache = racing.cache<int, int>("versions", {}, [&](const std::vector<int>& wanted) {
    std::vector<int> versions;
    versions.reserve(wanted.size());
    for (const int key : wanted) versions.push_back(committed.at(key));
    std::this_thread::yield();
    return versions;
  });
  test::in_parallel(keys, [&](int own_key) {
    std::mt19937 random(own_key);
    for (int step = 0; step < 5000; ++step) {
      const int key = static_cast<int>(random() % keys);
      const int floor = acknowledged.at(key);
      if (const auto roll = random() % 40; roll < 10) {
        const int version = ++committed.at(own_key);
        roll == 0 ? cache.clear() : cache.invalidate(own_key);
        acknowledged.at(own_key) = version;
      } else {
        ASSERT_GE(roll < 30 ? *cache.get(key) : *cache.get_many({own_key, key})[1], floor);
      }
    }
  });
}

}  // namespace
}  // namespace levee
