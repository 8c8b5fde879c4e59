#include "protection/fixture.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {
namespace {

using WarmUp = ProtectionTest;

TEST_F(WarmUp, KeysAreThereWhenTheCacheIsOpen) {
  const Numbers cache = add({.warm = {.keys = {"1", "3", "9"}}});
  EXPECT_THAT(source.calls(), ElementsAre(ElementsAre(1, 3, 9)));
  EXPECT_EQ(cache.get(3).tier(), Tier::local);
  EXPECT_THAT(*cache.health().warming, testing::FieldsAre(false, 3, 3, 0, 0ms, ""));
  EXPECT_EQ(add().health().warming, std::nullopt);
}

TEST_F(WarmUp, ATableOrAQueryGivesTheKeysAndMistakesAreRefusedAtOnce) {
  const TempDir folder;
  SqliteFile database(folder.path() / "shop.db");
  database.execute(R"(create table stock (shop text, item integer, primary key (shop, item));
                      insert into stock values ('a', 1), ('a', 2), ('b\', 1), ('c:d', 1), (null, 1))");
  budget().url = database.url();
  restart();
  const auto warmed = [&](const Warm& warm) {
    name += "+";
    const auto cache = node->cache<std::tuple<std::string, int>>(
        name, {.key = name + ":{shop}:{item}", .source = "db", .table = "stock", .warm = warm});
    EXPECT_EQ(cache.get({"b\\", 1}).tier(), Tier::local);
    return cache.size();
  };
  EXPECT_EQ(warmed({.all = true}), 4);
  EXPECT_EQ(warmed({.query = "select shop, item from stock where item = 1;"}), 3);
  EXPECT_EQ(warmed({.keys = {name + "+:b\\:001"}}), 1);
  for (const auto& [complaint, warm] : std::vector<std::pair<std::string, Warm>>{
           {"key's 2 parts", {.query = "select item from stock"}},
           {"no such table", {.query = "select shop, item from stocks"}},
           {"warm: ", {.query = "delete from stock returning shop, item"}},
           {"'a:1', which is no key", {.keys = {"a:1"}}}}) {
    EXPECT_THAT([&] { warmed(warm); }, ThrowsMessage<OptionError>(HasSubstr(complaint)));
  }
  node.reset();
}

TEST_F(WarmUp, OnDemandItTakesHalfTheBudgetAndShowsItsProgress) {
  budget().max_concurrency = 4;
  const Numbers cache = add({}, {.all_keys = listing(range(1, 5000))});
  EXPECT_EQ(cache.size(), 0);
  EXPECT_THROW(add().warm(), OptionError);
  Gate& first = hold();
  std::atomic<std::size_t> shown = 0;
  auto warming = std::async(std::launch::async, [&] {
    return cache.warm([&](const Warming& progress) { shown = progress.done; });
  });
  first.await_arrivals(1);
  Gate& rest = hold();
  first.open();
  rest.await_arrivals(2);
  EXPECT_TRUE(eventually([&] { return shown == 64 && health().running == 2; }));
  hold().open();
  EXPECT_TRUE(cache.get(-1).absent());
  rest.open();
  EXPECT_THAT(warming.get(), testing::FieldsAre(false, 5000, 5000, 0, 0ms, ""));
}

TEST_F(WarmUp, ASourceThatIsDownDelaysNoStartAndIsWarmedOnceItIsBack) {
  source.is_down = true;
  const Numbers cache = add({.fallback = "-1"}, {.warm = listing({1, 2})});
  EXPECT_TRUE(hears("cache 'numbers' has warmed only 0 keys: the database is down"));
  EXPECT_EQ(cache.health().warming->since_success, std::nullopt);
  source.is_down = false;
  EXPECT_TRUE(in_time([&] { return cache.size() == 2; }));
  EXPECT_TRUE(hears("cache 'numbers' is warm now"));
}

TEST_F(WarmUp, KeysThatFailAreTriedAgainButNotForEver) {
  restart();
  std::atomic<bool> is_flaky = true;
  const auto cache = node->cache<int, int>(
      "picky", {.source = "db", .ttl = 100h},
      [&](int key) {
        return key == 3 || (key == 2 && is_flaky.exchange(false)) ? throw std::runtime_error("no")
                                                                  : key;
      },
      {.warm = listing({1, 2, 3})});
  EXPECT_EQ(cache.size(), 1);
  ASSERT_TRUE(in_time([&] { return cache.stats().failed_keys == 6; }, 1s));
  EXPECT_EQ(cache.size(), 2);
  int steps = 0;
  ASSERT_TRUE(in_time([&] { return ++steps == 30; }, 1min));
  EXPECT_EQ(cache.stats().failed_keys, 6);
}

TEST_F(WarmUp, ItStopsWhenTheMemoryIsFull) {
  for (const int key : range(1, 10'000)) source.commit(key, key);
  const Numbers cache = add({.memory = 100'000}, {.warm = listing(range(1, 10'000))});
  EXPECT_THAT(cache.health().warming->trouble, HasSubstr("more keys than the cache's memory"));
  EXPECT_LT(cache.stats().loaded_keys, 1500);
}

TEST_F(WarmUp, ScheduledKeysNeverExpireAndTheLastSuccessIsReported) {
  const Numbers cache = add({.ttl = 10s, .refresh_every = 4s}, {.warm = listing({1, 2})});
  for (int value = 11; value < 21; ++value) {
    source.commit(1, value);
    clock->advance(4s);
    ASSERT_TRUE(
        eventually([&] { return *cache.get(1) == value && !cache.health().warming->is_running; }));
  }
  EXPECT_EQ(cache.stats().misses, 0);
  EXPECT_THAT(source.calls(), SizeIs(11));

  source.is_down = true;
  clock->advance(4s);
  ASSERT_TRUE(hears("has warmed only 0 keys"));
  EXPECT_EQ(cache.health().warming->since_success, 4s);
  source.is_down = false;
  clock->advance(1s);
  EXPECT_TRUE(hears("is warm now")) << "it waited for the next period";
}

TEST_F(WarmUp, ASetTimeCanComeRoundEachDay) {
  const Numbers cache =
      add({.warm_at = {std::chrono::system_clock::now() - 23h}, .warm_every = 24h},
          {.warm = listing({1})});
  std::size_t calls = 1;
  for (const Duration wait : {1h, 24h}) {
    clock->advance(wait - 5min);
    ASSERT_TRUE(eventually([&] { return cache.size() == 0; }));
    EXPECT_THAT(source.calls(), SizeIs(calls++));
    clock->advance(5min);
    ASSERT_TRUE(eventually([&] { return cache.size() == 1; }));
  }
}

TEST_F(WarmUp, AtASetTimeEntriesGetAWholeNewLife) {
  const auto now = std::chrono::system_clock::now();
  const Numbers cache = add({.ttl = 2h, .warm_at = {now - 1h, now + 1h}}, {.warm = listing({1})});
  clock->advance(55min);
  EXPECT_EQ(cache.get(1).age(), 55min);
  clock->advance(5min);
  EXPECT_TRUE(eventually([&] { return cache.get(1).age() == 0ms; }));
  EXPECT_THAT(source.calls(), SizeIs(2));
}

}  // namespace
}  // namespace levee::test
