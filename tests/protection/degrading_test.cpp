#include "protection/fixture.hpp"
#include "support/http_server.hpp"

namespace levee::test {
namespace {

class Degrading : public ProtectionTest {
 protected:
  void call(const Numbers& cache, int successes, int failures) {
    for (const bool is_down : {false, true}) {
      source.is_down = is_down;
      for (int i = 0; i < (is_down ? failures : successes); ++i) std::ignore = cache.get(++key_);
    }
    source.is_down = false;
  }

  bool loads(const Numbers& cache) { return !is_shed(cache.get(++key_)); }

 private:
  int key_ = 100;
};

TEST_F(Degrading, AsTheLevelRisesTheLeastImportantStopAndItFallsStepByStep) {
  const Numbers low = add({.priority = Priority::low});
  const Numbers normal = add();
  const Numbers essential = add({.priority = Priority::essential});
  EXPECT_EQ(*low.get(1), 10);
  const auto loading = [&] { return std::array{loads(low), loads(normal), loads(essential)}; };

  call(essential, 100, 1);
  EXPECT_EQ(health().level, Level::notice);
  EXPECT_THAT(loading(), ElementsAre(true, true, true));
  call(essential, 0, 4);
  EXPECT_EQ(health().level, Level::warning);
  EXPECT_THAT(loading(), ElementsAre(false, true, true));
  call(essential, 0, 50);
  EXPECT_EQ(health().level, Level::error);
  EXPECT_THAT(loading(), ElementsAre(false, false, true));
  EXPECT_EQ(*low.get(1), 10);
  EXPECT_TRUE(
      hears("source 'db' is at level error, with 2 of its 3 caches not loading: in the last 5 s"));

  clock->advance(2s);
  EXPECT_EQ(health().level, Level::error);
  for (const Level level : {Level::warning, Level::notice, Level::healthy})
    ASSERT_TRUE(in_time([&] { return health().level == level; }, 50ms));
  EXPECT_THAT(loading(), ElementsAre(true, true, true));
  EXPECT_TRUE(hears("source 'db' is healthy again"));
}

TEST_F(Degrading, ByItselfItStopsNoCacheThatHasNoBetter) {
  const Numbers cache = add();
  call(cache, 0, 10);
  EXPECT_EQ(health().level, Level::error);
  EXPECT_TRUE(loads(cache));
}

TEST_F(Degrading, ThresholdsCanBeChangedAndAFullQueueIsAnError) {
  budget() = {.max_concurrency = 1, .max_queue = 1, .warning_below = 0.5, .error_below = 0.1};
  const Numbers cache = add();
  call(cache, 10, 10);
  EXPECT_EQ(health().level, Level::notice);
  hold();
  auto many = start(cache.get_many_async(range(1000, 1000)));
  EXPECT_EQ(health().level, Level::error);
}

TEST_F(Degrading, CriticalIsSetByHandAndSparesOnlyTheEssential) {
  const Numbers normal = add({.fallback = "-1"});
  const Numbers essential = add({.priority = Priority::essential});
  EXPECT_EQ(node->degrade("db", Degrade::critical), Ack::done);
  EXPECT_EQ(health().level, Level::critical);
  EXPECT_EQ(*normal.get(1), -1);
  EXPECT_TRUE(add().health().is_stopped);
  EXPECT_EQ(*essential.get(1), 10);
  node->degrade("db", Degrade::off);
  EXPECT_EQ(*normal.get(1), 10);

  EXPECT_THROW(node->degrade("dbs", Degrade::off), OptionError);
  EXPECT_THROW(normal.degrade(Degrade::error), OptionError);
  EXPECT_THROW(essential.degrade(Degrade::cache_only), OptionError);
}

TEST_F(Degrading, EachModeDoesWhatItSaysAndLeavingItLosesNoOtherEntry) {
  const Numbers cache = add({.fallback = "-1"});
  const Numbers essential = add({.priority = Priority::essential});
  std::ignore = cache.get_many({1, 3});
  source.commit(1, 11);
  const auto read = [&] { return std::array{*cache.get(1), *cache.get(2)}; };

  node->degrade("db", Degrade::cache_only);
  EXPECT_THAT(read(), ElementsAre(10, -1));
  node->degrade("db", Degrade::fallback_only);
  EXPECT_THAT(read(), ElementsAre(-1, -1));
  EXPECT_THAT(source.calls(), SizeIs(1));
  EXPECT_EQ(*essential.get(2), 20);

  cache.degrade(Degrade::bypass);
  EXPECT_THAT(read(), ElementsAre(11, 20));
  source.commit(1, 12);
  EXPECT_THAT(read(), ElementsAre(12, 20));
  EXPECT_TRUE(hears("cache 'numbers' is set to bypass by hand"));

  cache.degrade(Degrade::off);
  EXPECT_EQ(cache.health().by_hand, Degrade::fallback_only);
  node->degrade("db", Degrade::off);
  EXPECT_EQ(cache.get(3).tier(), Tier::local);
  EXPECT_THAT(read(), ElementsAre(12, 20));
}

TEST_F(Degrading, ChangesGoToTheWebhookAsJsonAndItsUrlStaysSecret) {
  std::promise<std::string> taken;
  std::atomic<int> requests = 0;
  const HttpServer hook([&](const HttpRequest& request) {
    if (++requests == 2) taken.set_value(request.head + request.body);
    return http_response(requests == 2 ? 200 : 503, "");
  });
  options.webhook = hook.url() + "/s3cr3t";
  name = "say \"hi\"";
  const Numbers cache = add();
  cache.degrade(Degrade::cache_only);
  EXPECT_THAT(
      taken.get_future().get(),
      testing::AllOf(testing::StartsWith("POST /s3cr3t "), HasSubstr("application/json"),
                     HasSubstr(R"("level":"critical")"),
                     HasSubstr(R"("text":"cache 'say \"hi\"' is set to cache_only by hand")")));
  cache.degrade(Degrade::off);
  EXPECT_TRUE(hears("the webhook did not take an alert: it answered with status 503"));
  node.reset();

  options.webhook = "file:///s3cr3t";
  EXPECT_THAT([&] { restart(); }, ThrowsMessage<OptionError>(testing::Not(HasSubstr("s3cr3t"))));
}

}  // namespace
}  // namespace levee::test
