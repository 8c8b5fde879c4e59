#include "protection/fixture.hpp"

namespace levee::test {
namespace {

class Detecting : public ProtectionTest {
 protected:
  Detecting() { options.hot = {{.prefix = "", .threshold = 50, .hold = 1min}}; }

  HotKeys hot() {
    if (!node) restart();
    return node->hot_keys();
  }
  void record(const std::string& key, int times) {
    for (const HotKeys keys = hot(); times > 0; --times) keys.record(key);
  }
  [[nodiscard]] bool turns_hot(const std::string& key) {
    return eventually([&] { return hot().is_hot(key); });
  }
  /// Returns once all earlier reads have been judged.
  void settle() {
    const std::string marker = "marker" + std::to_string(++markers_);
    record(marker, 50);
    ASSERT_TRUE(turns_hot(marker));
    hot().unmark(marker);
  }

 private:
  int markers_ = 0;
};

TEST_F(Detecting, AKeyIsHotFromItsThresholdUntilItsHoldEndsAndTheAppIsTold) {
  std::mutex mutex;
  std::vector<std::pair<std::string, bool>> told;
  options.on_hot = [&](const std::string& key, bool is_hot) {
    const std::lock_guard lock(mutex);
    if (key == "ann") told.emplace_back(key, is_hot);
  };
  const auto has_told = [&](std::size_t count) {
    return eventually([&] { return std::lock_guard(mutex), told.size() == count; });
  };
  record("ann", 49);
  record("bob", 49);
  settle();
  EXPECT_THAT(hot().list(), SizeIs(0));
  record("ann", 1);
  ASSERT_TRUE(has_told(1));
  EXPECT_THAT(hot().list(), ElementsAre("ann"));

  clock->advance(1001ms);
  record("bob", 49);
  settle();
  EXPECT_FALSE(hot().is_hot("bob")) << "reads from before the window were counted";
  clock->advance(58s);
  EXPECT_TRUE(hot().is_hot("ann"));
  clock->advance(1s);
  EXPECT_FALSE(hot().is_hot("ann"));
  ASSERT_TRUE(has_told(2));
  EXPECT_THAT(told, ElementsAre(testing::Pair("ann", true), testing::Pair("ann", false)));
  node.reset();
}

TEST_F(Detecting, HitsAndMissesOfManyThreadsCountExactly) {
  options.hot.push_back({.prefix = "numbers:", .threshold = 40'000});
  const Numbers cache = add();
  in_parallel(4, [&](int thread) {
    for (int read = 0; read < 10'000; ++read)
      std::ignore = cache.get_many({1, read + thread == 0 ? 3 : 2});
  });
  settle();
  EXPECT_THAT(hot().list(), ElementsAre("numbers:1"));
  std::ignore = cache.get(2);
  EXPECT_TRUE(turns_hot("numbers:2"));
}

// Only under the system's clock do hits go through their threads' logs.
TEST(DetectingInRealTime, HitsOfManyThreadsCountExactly) {
  Node node({.hot = {{.prefix = "n:", .threshold = 40'000, .window = 1h}}});
  const auto cache = node.cache<int, int>("n", {}, [](int key) { return key; });
  const auto turns_hot = [&](const std::string& key) {
    return eventually([&] { return node.hot_keys().is_hot(key); });
  };
  std::ignore = cache.get_many({1, 2});
  in_parallel(4, [&](int thread) {
    for (int read = thread == 0 ? 1 : 0; read < 10'000; ++read) {
      if (thread > 0 || read > 1) std::ignore = cache.get(2);
      std::ignore = cache.get(1);
    }
  });
  ASSERT_TRUE(turns_hot("n:1"));
  EXPECT_FALSE(node.hot_keys().is_hot("n:2"));
  std::ignore = cache.get(2);
  EXPECT_TRUE(turns_hot("n:2"));
}

TEST_F(Detecting, AKeyThatStaysInDemandStaysHotThoughItRests) {
  std::atomic<int> coolings{0};
  options.on_hot = [&](const std::string& key, bool is_hot) {
    if (key == "ann" && !is_hot) ++coolings;
  };
  for (int second = 0; second < 20; ++second) {
    record("ann", 50);
    settle();
    clock->advance(1s);
  }
  clock->advance(58s);
  settle();
  EXPECT_TRUE(hot().is_hot("ann")) << "it cooled within a hold of its last reads";
  EXPECT_EQ(coolings, 0);
  clock->advance(8s);
  EXPECT_FALSE(hot().is_hot("ann"));
  node.reset();
}

TEST_F(Detecting, AKeyThatIsUnmarkedWhileItRestsIsCountedAgain) {
  hot().mark("ann");
  record("ann", 20);
  settle();
  record("ann", 20);
  hot().unmark("ann");
  record("ann", 50);
  EXPECT_TRUE(turns_hot("ann"));
}

TEST_F(Detecting, AHotKeyIsLoadedRefreshedAheadAndStillInvalidated) {
  const Numbers cache = add({.ttl = 10s, .jitter = 0});
  EXPECT_EQ(hot().mark("numbers:1"), Ack::done);
  ASSERT_TRUE(eventually([&] { return cache.size() == 1; }));
  for (int value = 11; value < 15; ++value) {
    source.commit(1, value);
    clock->advance(8s);
    ASSERT_TRUE(eventually([&] { return *cache.get(1) == value; }));
  }
  EXPECT_EQ(cache.stats().misses, 0);
  source.commit(1, 99);
  cache.invalidate(1);
  EXPECT_EQ(*cache.get(1), 99);
}

TEST_F(Detecting, AHotKeyIsNotEvictedUntilItIsUnmarked) {
  options.hot.clear();
  for (const int key : range(1, 3000)) source.commit(key, key);
  const Numbers cache = add({.ttl = 10h, .memory = 20'000});
  const auto churn = [&] {
    for (int first = 100; first < 3000; first += 50) {
      for (int round = 0; round < 4; ++round) std::ignore = cache.get_many(range(first, 50));
    }
  };
  hot().mark("numbers:1");
  hot().mark("numbers:2");
  ASSERT_TRUE(eventually([&] { return cache.size() == 2; }));
  // The next look pins those two, and loads this.
  clock->advance(1s);
  hot().mark("numbers:3");
  ASSERT_TRUE(eventually([&] { return cache.size() == 3; }));
  churn();
  EXPECT_EQ(cache.get(1).age(), 1s);

  hot().unmark("numbers:2");
  EXPECT_THAT(hot().list(), ElementsAre("numbers:1", "numbers:3"));
  EXPECT_TRUE(eventually([&] { return churn(), cache.get(2).age() == 0s; }));
  EXPECT_EQ(cache.get(1).age(), 1s);
}

TEST_F(Detecting, AKeyThatCannotBeKeptIsNotLoadedOverAndOver) {
  const Numbers cache = add({.max_value_size = 1});
  hot().mark("numbers:1");
  int steps = 0;
  ASSERT_TRUE(in_time([&] { return ++steps == 300; }, 100ms));
  EXPECT_LT(cache.stats().loads, 15);
}

TEST_F(Detecting, RulesChangeWhileItRunsAndMistakesAreNamed) {
  options.hot = {{.prefix = "marker", .threshold = 50}};
  const Numbers cache = add();
  const auto read = [&](int key, int times) {
    std::ignore = cache.get_many(std::vector(times, key));
  };
  read(1, 1);
  read(1, 5000);
  EXPECT_EQ(hot().set_rule({.key = "numbers:1", .threshold = 3}), Ack::done);
  read(1, 3);
  read(2, 100);
  settle();
  EXPECT_THAT(hot().list(), ElementsAre("numbers:1"));
  EXPECT_THAT(hot().rules(), SizeIs(2));
  hot().reset_rule({.key = "numbers:1"});
  EXPECT_EQ(hot().rules(), options.hot);

  EXPECT_THAT([&] { hot().set_rule({.prefix = "a"}); },
              ThrowsMessage<OptionError>(HasSubstr("threshold is missing")));
  options.hot.push_back(options.hot[0]);
  EXPECT_THAT([&] { restart(); }, ThrowsMessage<OptionError>(
                                      HasSubstr("hot rule 2: prefix is that of an earlier rule")));
}

TEST_F(Detecting, WithNoRuleKeysAreOnlyReported) {
  options.hot.clear();
  restart();
  const auto cache =
      node->cache<int, std::string>("text", {}, [](int key) { return std::string(key, 'x'); });
  std::ignore = cache.get_many({1, 5, 50'000});
  for (int round = 0; round < 20; ++round) {
    for (const int key : {1, 1, 1, 5, 5, 50'000}) {
      clock->advance(1ms);
      std::ignore = cache.get(key);
    }
    std::ignore = hot().top();
  }
  const TopKeys top = hot().top();
  ASSERT_THAT(top.by_reads, SizeIs(3));
  EXPECT_EQ(top.by_reads[0].key, "text:1");
  EXPECT_EQ(top.by_bytes[0].key, "text:50000");
  EXPECT_THAT(hot().list(), SizeIs(0));
  clock->advance(1min);
  EXPECT_THAT(hot().top().by_reads, SizeIs(0));
}

}  // namespace
}  // namespace levee::test
