#include "protection/fixture.hpp"

namespace levee::test {
namespace {

class StandIn : public ProtectionTest {
 protected:
  /// Its keys 1 to 3 and the absent 9 have just expired, and their tags are their values.
  Numbers expired(CacheOptions settings = {}) {
    settings.ttl = 1s;
    settings.jitter = 0;
    settings.stale_if_error = 1min;
    Numbers cache =
        add(settings, {.tags = [](int value) { return std::vector{std::to_string(value)}; }});
    std::ignore = cache.get_many({1, 2, 3, 9});
    EXPECT_TRUE(is_idle());
    clock->advance(1s);
    return cache;
  }
};

TEST_F(StandIn, AnExpiredValueIsServedMarkedOnlyWhileLoadsFailAndOnlyForItsTime) {
  const Numbers cache = expired();
  source.is_down = true;
  const Result<int> stale = cache.get(1);
  EXPECT_EQ(*stale, 10);
  EXPECT_TRUE(stale.stale());
  EXPECT_EQ(stale.age(), 1s);
  EXPECT_TRUE(cache.get(9).failed()) << "an error was turned into absence";
  clock->advance(1min - 1ms);
  EXPECT_TRUE(cache.get(1).stale());
  EXPECT_EQ(cache.stats().stale_reads, 2);

  source.is_down = false;
  source.commit(1, 11);
  EXPECT_EQ(*cache.get(1), 11);
  EXPECT_FALSE(cache.get(1).stale());
  source.is_down = true;
  clock->advance(1ms);
  EXPECT_TRUE(cache.get(2).failed());
  EXPECT_TRUE(eventually([&] { return cache.size() == 1; })) << "what is past its grace stays";
}

TEST_F(StandIn, WhatWasInvalidatedInAnyWayIsNeverServed) {
  const Numbers cache = expired();
  source.is_down = true;
  cache.invalidate(1);
  node->invalidate_tag("20");
  EXPECT_TRUE(cache.get(1).failed());
  EXPECT_TRUE(cache.get(2).failed());
  EXPECT_TRUE(cache.get(3).stale());
  cache.clear();
  EXPECT_TRUE(cache.get(3).failed());
}

TEST_F(StandIn, NorIsAValueThatWasInvalidatedDuringTheLoadThatFails) {
  const Numbers cache = expired();
  Gate& gate = hold();
  auto reader = start(cache.get_async(1));
  gate.await_arrivals(1);
  cache.invalidate(1);
  clock->advance(2s);
  EXPECT_THAT(reader.get().error().what(), HasSubstr("(timeout)"));
}

TEST_F(StandIn, ReadersOfASlowLoadGoOnWithTheStaleValueAndTheLoadStillLands) {
  const Numbers cache = expired();
  source.commit(1, 11);
  Gate& gate = hold();
  auto first = start(cache.get_async(1));
  gate.await_arrivals(1);
  auto without_stale = start(cache.get_async(4));
  gate.await_arrivals(2);
  clock->advance(99ms);
  EXPECT_EQ(first.wait_for(0s), std::future_status::timeout);
  clock->advance(1ms);
  EXPECT_EQ(*first.get(), 10);
  EXPECT_TRUE(cache.get(1).stale()) << "a later reader does not wait at all";

  gate.open();
  EXPECT_TRUE(without_stale.get().absent());
  ASSERT_TRUE(is_idle());
  EXPECT_EQ(*cache.get(1), 11);
  EXPECT_EQ(cache.stats().loads, 3);
}

TEST_F(StandIn, NobodyWithAStaleValueJoinsAQueueThatIsAlreadyTooLongOrIsShed) {
  budget() = {.max_concurrency = 1, .max_queue = 2};
  const Numbers cache = expired();
  Gate& gate = hold();
  auto running = start(cache.get_async(4));
  gate.await_arrivals(1);
  auto queued = start(cache.get_async(5));
  clock->advance(100ms);
  EXPECT_TRUE(cache.get(1).stale());
  EXPECT_TRUE(cache.get(2).stale());
  EXPECT_TRUE(is_shed(cache.get(6)));
}

TEST_F(StandIn, TheFallbackComesAfterAStaleValueAndIsNeverKept) {
  const Numbers cache = expired({.fallback = "-1"});
  EXPECT_TRUE(cache.get(9).absent());
  source.is_down = true;
  EXPECT_EQ(*cache.get(1), 10);
  const Result<int> fallback = cache.get(4);
  EXPECT_EQ(*fallback, -1);
  EXPECT_EQ(fallback.tier(), Tier::fallback);
  EXPECT_TRUE(fallback.stale());
  EXPECT_EQ(cache.stats().fallback_reads, 1);
  source.is_down = false;
  EXPECT_TRUE(cache.get(4).absent());
}

TEST_F(StandIn, AFallbackCanBeACallbackAndWhatItThrowsLeavesTheError) {
  const Numbers cache = add(
      {}, {.fallback = [](int key) { return key < 3 ? -key : throw std::logic_error("none"); }});
  source.is_down = true;
  EXPECT_EQ(*cache.get(2), -2);
  EXPECT_THAT(cache.get(3).error().what(), HasSubstr("the database is down"));
}

TEST_F(StandIn, ThereIsNoneUnlessTheCacheAsks) {
  const Numbers cache = add({.ttl = 1s});
  EXPECT_EQ(*cache.get(1), 10);
  clock->advance(1s);
  source.is_down = true;
  EXPECT_TRUE(cache.get(1).failed());
}

TEST_F(StandIn, SettingsThatCannotWorkAreRefusedByName) {
  for (const auto& [complaint, settings] : std::vector<std::pair<std::string, CacheOptions>>{
           {"fallback is no value", {.fallback = "none"}},
           {"stale_if_error and strict clash", {.strict = true, .stale_if_error = 1s}},
           {"soft_timeout goes with", {.soft_timeout = 1s}},
           {"refresh_after must be under 9s", {.ttl = 10s, .refresh_after = 9s}},
           {"refresh_every needs warm", {.refresh_every = 1s}},
           {"warm_at needs warm", {.warm_at = {std::chrono::system_clock::now()}}},
           {"idle_ttl must be", {.idle_ttl = 1h}},
           {"bloom needs a table", {.bloom = true}},
           {"warm needs a table", {.warm = {.all = true}}},
           {"warm: the cache's source has no url", {.warm = {.query = "select 1"}}}}) {
    EXPECT_THAT([&] { add(settings); }, ThrowsMessage<OptionError>(HasSubstr(complaint)));
  }
}

}  // namespace
}  // namespace levee::test
