#include "protection/fixture.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {
namespace {

class Limits : public ProtectionTest {
 protected:
  void open_breaker(const Numbers& cache) {
    source.is_down = true;
    for (const int key : range(100, 20))
      ASSERT_EQ(cache.get(key).error().code(), ErrorCode::source);
    ASSERT_TRUE(cache.health().is_breaker_open);
  }
};

TEST_F(Limits, KeysWaitForTheRateAndThenLeaveTogether) {
  budget() = {.max_rate = 2};
  const Numbers cache = add();
  EXPECT_EQ(*cache.get(1), 10);
  auto second = start(cache.get_async(2));
  auto third = start(cache.get_async(3));
  clock->advance(499ms);
  EXPECT_EQ(health().waiting, 2);
  clock->advance(1ms);
  EXPECT_EQ(*second.get() + *third.get(), 50);
  EXPECT_THAT(source.calls(), ElementsAre(SizeIs(1), SizeIs(2)));
}

TEST_F(Limits, WhatTheRateHasNoRoomForIsShedInTimeAndNestedLoadsCountToo) {
  budget() = {.timeout = 500ms, .max_rate = 1};
  const Numbers inner = add();
  const auto outer =
      node->cache<int, int>("outer", {.source = "db"}, [&](int key) { return *inner.get(key); });
  auto nested = start(outer.get_async(1));
  ASSERT_TRUE(eventually([&] { return inner.stats().misses == 1; }));
  auto plain = start(inner.get_async(2));
  clock->advance(500ms);
  EXPECT_TRUE(nested.get().failed());
  EXPECT_TRUE(is_shed(plain.get()));
  EXPECT_THAT(source.calls(), SizeIs(0));
}

TEST_F(Limits, ConcurrencyFallsAsCallsSlowDownAndComesBack) {
  restart();
  std::atomic<Duration> latency = 1ms;
  const auto cache = node->cache<int, int>("slowing", {.source = "db"}, [&](int key) {
    clock->advance(latency);
    return key;
  });
  int next = 0;
  const auto read = [&](int count) {
    for (; count > 0; --count) ASSERT_TRUE(cache.get(++next).has_value());
  };
  read(320);
  EXPECT_EQ(health().concurrency, 16);
  latency = 200ms;
  read(64);
  EXPECT_EQ(health().concurrency, 4);

  const Numbers normal = add();
  const Numbers essential = add({.priority = Priority::essential});
  Gate& gate = hold();
  auto held_back = start(normal.get_many_async(range(0, 256 * 8)));
  gate.await_arrivals(4);
  EXPECT_EQ(health().waiting, 256 * 4);
  auto favoured = start(essential.get_many_async(range(0, 256 * 12)));
  gate.await_arrivals(16);
  gate.open();
  ASSERT_TRUE(is_idle());

  read(1000);
  EXPECT_EQ(health().concurrency, 16) << "a source that stays slow is throttled for good";
}

TEST_F(Limits, EssentialKeysGoFirstAndFindRoomInAFullQueue) {
  budget() = {.max_concurrency = 1, .max_queue = 2};
  const Numbers low = add({.priority = Priority::low});
  const Numbers normal = add();
  const Numbers essential = add({.priority = Priority::essential});
  Gate& gate = hold();
  auto running = start(low.get_async(0));
  gate.await_arrivals(1);
  const auto readers = std::array{start(low.get_async(1)), start(normal.get_async(2))};
  EXPECT_TRUE(is_shed(low.get(4)));
  auto last = start(essential.get_async(3));
  gate.open();
  ASSERT_TRUE(is_idle());
  EXPECT_THAT(source.calls(),
              ElementsAre(ElementsAre(0), ElementsAre(3), ElementsAre(2), ElementsAre(1)));
}

TEST_F(Limits, ABreakerOpensOnFailuresLetsTrialsThroughAndCloses) {
  const Numbers cache = add();
  open_breaker(cache);
  EXPECT_THAT(cache.get(1).error().what(),
              testing::AllOf(HasSubstr("breaker is open"), HasSubstr("the database is down")));
  clock->advance(125ms);
  EXPECT_EQ(cache.get(1).error().code(), ErrorCode::source);
  clock->advance(125ms);
  EXPECT_TRUE(is_shed(cache.get(2))) << "the pause did not grow";
  EXPECT_THAT(source.calls(), SizeIs(21));
  EXPECT_EQ(cache.stats().shed_keys, 2);

  source.is_down = false;
  clock->advance(125ms);
  for (const int key : {2, 3, 1}) EXPECT_EQ(*cache.get(key), 10 * key);
  EXPECT_FALSE(cache.health().is_breaker_open);
}

TEST_F(Limits, ATrialThatNeverReportsBackDoesNotKeepTheBreakerOpen) {
  budget().timeout = 1h;
  const Numbers cache = add();
  open_breaker(cache);
  source.is_down = false;
  clock->advance(125ms);
  Gate& gate = hold();
  auto stuck = start(cache.get_async(9));
  gate.await_arrivals(1);
  hold().open();
  EXPECT_TRUE(is_shed(cache.get(1)));
  clock->advance(125ms);
  for (const int key : {1, 2, 3}) EXPECT_EQ(*cache.get(key), 10 * key);
  EXPECT_FALSE(cache.health().is_breaker_open);
}

TEST_F(Limits, SlowCallsOpenItToo) {
  budget().slow_call = 100ms;
  restart();
  const auto cache = node->cache<int, int>("slow", {.source = "db"}, [&](int key) {
    clock->advance(100ms);
    return key;
  });
  for (const int key : range(0, 20)) ASSERT_EQ(*cache.get(key), key);
  EXPECT_THAT(cache.get(20).error().what(), HasSubstr("slow_call"));
}

TEST_F(Limits, ACacheThatNoLongerFitsItsDatabaseStopsNoOther) {
  const TempDir folder;
  SqliteFile database(folder.path() / "shop.db");
  database.execute("create table t (id integer primary key)");
  budget().url = database.url();
  const Numbers normal = add();
  const Numbers essential = add({.priority = Priority::essential});
  const auto broken = node->cache<int>("t", {.key = "t:{id}", .source = "db", .table = "t"});
  database.execute("drop table t");
  for (const int key : range(0, 50)) ASSERT_TRUE(broken.get(key).failed());
  EXPECT_TRUE(broken.health().is_breaker_open);
  EXPECT_EQ(health().level, Level::notice);
  EXPECT_EQ(*normal.get(1), 10);
  node.reset();
}

TEST_F(Limits, NeitherABadKeyNorABrokenCacheShutsOthersOut) {
  const Numbers healthy = add();
  const auto picky = node->cache<int, int>("picky", {.source = "db"}, [](int key) {
    return key >= 0 ? key : throw std::runtime_error("negative");
  });
  for (int reader = 0; reader < 200; ++reader)
    ASSERT_EQ(picky.get(-1).error().code(), ErrorCode::source);
  EXPECT_EQ(*picky.get(1), 1);
  EXPECT_EQ(health().level, Level::notice);

  for (const int key : range(-100, 50)) EXPECT_TRUE(picky.get(key).failed());
  EXPECT_TRUE(picky.health().is_breaker_open);
  EXPECT_EQ(*healthy.get(1), 10);
}

}  // namespace
}  // namespace levee::test
