#include "protection/fixture.hpp"

namespace levee::test {
namespace {

using Lifetimes = ProtectionTest;

TEST_F(Lifetimes, AKeyThatIsReadIsReloadedAheadAndNoReaderEverWaits) {
  const Numbers cache = add({.ttl = 1s, .jitter = 0, .refresh_after = 700ms});
  EXPECT_EQ(*cache.get(1), 10);
  for (int value = 11; value < 30; ++value) {
    source.commit(1, value);
    clock->advance(700ms);
    Gate& gate = hold();
    for (int reader = 0; reader < 10; ++reader) ASSERT_EQ(*cache.get(1), value - 1);
    gate.open();
    ASSERT_TRUE(is_idle());
  }
  EXPECT_EQ(cache.stats().misses, 1);
  EXPECT_THAT(source.calls(), SizeIs(20));
}

TEST_F(Lifetimes, ARefreshThatWasOvertakenIsThrownAway) {
  const Numbers cache = add({.refresh_after = 1s});
  EXPECT_EQ(*cache.get(1), 10);
  clock->advance(1s);
  Gate& gate = hold();
  EXPECT_EQ(*cache.get(1), 10);
  gate.await_arrivals(1);
  source.commit(1, 11);
  cache.invalidate(1);
  gate.open();
  ASSERT_TRUE(is_idle());
  EXPECT_EQ(*cache.get(1), 11);
}

TEST_F(Lifetimes, ARefreshThatFailsKeepsTheEntryAndIsNotTriedOnEachRead) {
  const Numbers cache = add({.refresh_after = 1s});
  EXPECT_EQ(*cache.get(1), 10);
  clock->advance(1s);
  source.is_down = true;
  for (int reader = 0; reader < 10; ++reader) {
    EXPECT_FALSE(cache.get(1).stale());
    ASSERT_TRUE(is_idle());
  }
  EXPECT_THAT(source.calls(), SizeIs(2));
  source.is_down = false;
  source.commit(1, 11);
  EXPECT_TRUE(in_time([&] { return *cache.get(1) == 11; }));
  EXPECT_EQ(cache.stats().misses, 1);
}

TEST_F(Lifetimes, ReadsGoBeforeRefreshesAndOneThatAReaderNeedsMovesUp) {
  budget() = {.max_concurrency = 1, .timeout = 1h};
  const Numbers soon = add({.ttl = 2s, .jitter = 0, .refresh_after = 1s});
  const Numbers late = add({.refresh_after = 1s});
  std::ignore = soon.get(1);
  std::ignore = late.get(2);
  ASSERT_TRUE(is_idle());
  clock->advance(1s);
  Gate& gate = hold();
  auto running = start(late.get_async(7));
  gate.await_arrivals(1);
  std::ignore = late.get(2);
  std::ignore = soon.get(1);
  auto read = start(late.get_async(8));
  clock->advance(1s);
  auto needed = start(soon.get_async(1));
  gate.open();
  ASSERT_TRUE(is_idle());
  using Keys = std::vector<int>;
  EXPECT_THAT(source.calls(), ElementsAre(Keys{1}, Keys{2}, Keys{7}, Keys{8}, Keys{1}, Keys{2}));
}

TEST_F(Lifetimes, ARefreshThatAReaderJoinsAndThatMustBeDoneAgainIsNotLeftInTheBackground) {
  budget() = {.max_concurrency = 1, .timeout = 10s};
  const Numbers cache = add({.ttl = 2s, .jitter = 0, .refresh_after = 1s},
                            {.tags = [](int) { return std::vector<std::string>{"tag"}; }});
  std::ignore = cache.get(1);
  clock->advance(1s);
  Gate& refresh = hold();
  std::ignore = cache.get(1);
  refresh.await_arrivals(1);
  clock->advance(1s);
  auto reader = start(cache.get_async(1));
  auto other = start(cache.get_async(2));
  node->invalidate_tag("tag");
  Gate& next = hold();
  refresh.open();
  next.await_arrivals(1);
  EXPECT_TRUE(in_time([&] { return reader.wait_for(0s) == std::future_status::ready; }, 1s));
}

TEST_F(Lifetimes, UseExtendsAnIdleLifeUpToTheTtl) {
  const Numbers cache = add({.ttl = 5s, .jitter = 0, .idle_ttl = 2s});
  std::ignore = cache.get_many({1, 2});
  for (int second = 1; second < 5; ++second) {
    clock->advance(1s);
    EXPECT_EQ(cache.get(1).tier(), Tier::local);
  }
  EXPECT_EQ(cache.get(2).tier(), Tier::source);
  clock->advance(1s);
  EXPECT_EQ(cache.get(1).tier(), Tier::source);
}

TEST_F(Lifetimes, ACallbackCanGiveMoreOrLessThanTheTtl) {
  const Numbers cache =
      add({.ttl = 1min, .jitter = 0},
          {.ttl_by = [](int key, int value) { return key == 1 ? Duration(1h) : Duration(value); }});
  std::ignore = cache.get_many({1, 2});
  clock->advance(20ms);
  EXPECT_EQ(cache.get(2).tier(), Tier::source);
  clock->advance(59min);
  EXPECT_EQ(cache.get(1).tier(), Tier::local);
  clock->advance(1min);
  EXPECT_EQ(cache.get(1).tier(), Tier::source);
}

TEST_F(Lifetimes, AMemberOfTheValueCanChooseOrBeTheLifetime) {
  restart();
  const auto life_of = [&](const TtlBy& rule, const std::string& json) {
    const auto cache = node->cache<int, std::string>(
        name += "+", {.ttl = 5s, .jitter = 0, .ttl_by = rule}, [&](int) { return json; });
    if (const auto first = cache.get(1); first.failed()) return std::string(first.error().what());
    int seconds = 0;
    for (; cache.get(1).tier() == Tier::local; ++seconds) clock->advance(1s);
    return std::to_string(seconds);
  };
  const TtlBy by_tier{"tier", {{"star", 9s}, {"2", 2s}, {"true", 1s}}};
  EXPECT_EQ(life_of(by_tier, R"({"tier":"star"})"), "9");
  EXPECT_EQ(life_of(by_tier, R"({"tier":2})"), "2");
  EXPECT_EQ(life_of(by_tier, R"({"tier":true})"), "1");
  EXPECT_EQ(life_of(by_tier, R"({"tier":"plain"})"), "5");
  EXPECT_EQ(life_of({"s"}, R"({"s":null})"), "5");
  EXPECT_EQ(life_of({"s"}, R"({"s":6.5})"), "7");
  EXPECT_EQ(life_of({"s"}, R"({"s":-3})"), "0");
  EXPECT_THAT(life_of({"s"}, R"({"s":"soon"})"), HasSubstr("no number of seconds"));
  EXPECT_THAT(life_of(by_tier, "[]"), HasSubstr("'tier', which the value does not have"));
}

TEST_F(Lifetimes, BigValuesAreListedAndOversizedOnesServedButNotKept) {
  restart();
  std::atomic<int> scale = 1000;
  const auto cache = node->cache<int, std::string>(
      "texts", {.max_value_size = 200'000}, [&](int key) { return std::string(key * scale, 'x'); });
  std::ignore = cache.get_many(range(1, 150));
  EXPECT_EQ(cache.stats().big_values, 141);
  EXPECT_EQ(cache.get(300)->size(), 300'000);
  EXPECT_EQ(cache.get(300).tier(), Tier::source);
  EXPECT_EQ(cache.get(150).tier(), Tier::local);
  EXPECT_EQ(cache.stats().oversized_values, 2);

  const std::vector<BigValue> listed = cache.health().big_values;
  ASSERT_THAT(listed, SizeIs(100));
  EXPECT_EQ(listed[0].id, "300");
  EXPECT_GE(listed[0].bytes, 300'000);
  EXPECT_EQ(listed[99].id, "52");
  scale = 1;
  std::ignore = cache.get(300);
  EXPECT_EQ(cache.health().big_values[0].id, "150");
}

}  // namespace
}  // namespace levee::test
