#include <random>

#include "guard/bloom.hpp"
#include "protection/fixture.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {
namespace {

TEST(Bloom, NeverForgetsAndEvenWhenFullPassesUnderATenthOfAPercent) {
  guard::Bloom bloom(100'000);
  std::mt19937_64 added(1);
  std::size_t count = 0;
  for (; !bloom.is_full(); ++count) bloom.add(added());
  EXPECT_LE(8 * bloom.bytes(), 20 * 100'000);
  for (added.seed(1); count > 0; --count) ASSERT_TRUE(bloom.may_have(added()));
  int passed = 0;
  for (int i = 0; i < 1'000'000; ++i) passed += bloom.may_have(added()) ? 1 : 0;
  EXPECT_LT(passed, 1000);
}

class Filtering : public ProtectionTest {
 protected:
  Numbers filtered() {
    return add({.max_staleness = 1h, .bloom = true}, {.all_keys = [this](const auto& each) {
                 const std::vector<int> keys = existing;
                 ++scans;
                 if (Gate* const gate = scan_gate) gate->pass();
                 if (source.is_down) throw std::runtime_error("no scan");
                 std::ranges::for_each(keys, each);
               }});
  }

  /// Uses up this second's rechecks. Returns how many of 1,000 absent keys were turned away.
  template <class AnyCache>
  std::size_t flood(const AnyCache& cache) {
    const std::size_t before = cache.stats().filtered_reads;
    std::ignore = cache.get_many(range(junk_ += 1000, 1000));
    return cache.stats().filtered_reads - before;
  }

  std::vector<int> existing{1, 2, 3};
  std::atomic<int> scans = 0;
  std::atomic<Gate*> scan_gate = nullptr;

 private:
  int junk_ = 1'000'000;
};

TEST_F(Filtering, WithoutAFeedAFloodIsShedAndNeverCalledAbsent) {
  const Numbers cache = filtered();
  EXPECT_EQ(flood(cache), 900);
  EXPECT_EQ(cache.stats().loaded_keys, 100);
  EXPECT_EQ(*cache.get(2), 20);

  source.commit(4, 40);
  EXPECT_TRUE(is_shed(cache.get(4)));
  clock->advance(10ms);
  EXPECT_EQ(*cache.get(4), 40) << "a rejected key is still checked, within its own budget";
  source.commit(5, 50);
  cache.invalidate(5);
  EXPECT_EQ(*cache.get(5), 50);
  EXPECT_EQ(cache.health().filter->keys, 5);
}

TEST_F(Filtering, AfterAClearItLetsAllThroughUntilRebuiltAndLearnsWhatComesMeanwhile) {
  const Numbers cache = filtered();
  Gate gate;
  scan_gate = &gate;
  clock->advance(1s);
  cache.clear();
  EXPECT_EQ(flood(cache), 0);
  gate.await_arrivals(1);
  source.commit(4, 40);
  cache.invalidate(4);
  EXPECT_EQ(*cache.get(1), 10);
  gate.open();
  ASSERT_TRUE(eventually([&] { return cache.health().filter->is_complete; }));
  EXPECT_EQ(flood(cache), 900);
  EXPECT_EQ(*cache.get(4), 40);
}

TEST_F(Filtering, AScanThatAClearOvertakesIsNotUsed) {
  const Numbers cache = filtered();
  Gate gate;
  scan_gate = &gate;
  clock->advance(10min);
  std::ignore = cache.get(1);
  gate.await_arrivals(1);
  EXPECT_EQ(flood(cache), 900) << "the old one serves meanwhile";
  source.commit(4, 40);
  cache.clear();
  gate.open();
  ASSERT_TRUE(is_idle());
  EXPECT_EQ(*cache.get(4), 40);
}

TEST_F(Filtering, RechecksLeaveMostOfALowRateToRealKeys) {
  budget().max_rate = 200;
  EXPECT_EQ(flood(filtered()), 950);
}

TEST_F(Filtering, ItRegrows) {
  const Numbers cache = filtered();
  const std::size_t small = cache.health().filter->bytes;
  existing = range(1, 20'000);
  cache.invalidate_many(existing);
  clock->advance(1s);
  std::ignore = cache.get(1);
  ASSERT_TRUE(eventually([&] { return cache.health().filter->bytes > small; }));
  EXPECT_LE(8 * cache.health().filter->bytes, 20 * existing.size());
  EXPECT_GE(flood(cache), 895);
}

TEST_F(Filtering, AScanThatFailsIsReportedAndTriedAgain) {
  source.is_down = true;
  const Numbers cache = filtered();
  EXPECT_TRUE(hears("cache 'numbers': the filter cannot be built: no scan"));
  source.is_down = false;
  EXPECT_EQ(flood(cache), 0);
  EXPECT_EQ(scans, 1);
  clock->advance(5s);
  std::ignore = cache.get(1);
  EXPECT_TRUE(hears("the filter is built"));
}

TEST_F(Filtering, AScanGetsItsTurnUnderAFloodThatFillsTheBudget) {
  budget() = {.timeout = 1h, .max_rate = 1};
  const Numbers cache = filtered();
  clock->advance(1s);
  cache.clear();
  std::ignore = add().get(1);
  auto junk = start(cache.get_many_async(range(1000, 256 * 100)));
  EXPECT_TRUE(in_time([&] { return cache.health().filter->is_complete; }));
  EXPECT_GT(health().waiting, 0);
}

TEST_F(Filtering, NeitherAnotherSourcesFeedNorOneThatIsBehindATagVouchesForAbsence) {
  const TempDir folder;
  SqliteFile database(folder.path() / "shop.db");
  database.execute("create table users (id integer primary key)");
  options.sources["file"].url = database.url();
  const Numbers loaded =
      add({.depends_on = {{"file.users", {}}}, .bloom = true}, {.all_keys = listing({1})});
  flood(loaded);
  EXPECT_TRUE(is_shed(loaded.get(2)));

  const auto users = node->cache<int>(
      "user",
      {.key = "u:{id}", .source = "file", .table = "users", .tags = {"u:{id}"}, .bloom = true});
  flood(users);
  EXPECT_TRUE(eventually([&] { return users.get(2).absent(); }));
  node->invalidate_tag("u:2");
  EXPECT_TRUE(users.get(2).failed());
  node.reset();
}

TEST_F(Filtering, KeysThatMayComeWithNoCommitAreCalledAbsentOnlyWithinTheTtl) {
  const TempDir folder;
  SqliteFile database(folder.path() / "shop.db");
  database.execute("create table t (id)");
  budget().url = database.url();
  const Numbers cache = filtered();
  flood(cache);
  EXPECT_TRUE(eventually([&] { return cache.get(99).absent(); }));
  Gate gate;
  scan_gate = &gate;
  clock->advance(10min);
  flood(cache);
  EXPECT_TRUE(is_shed(cache.get(99)));
  gate.open();
  EXPECT_TRUE(eventually([&] { return cache.get(99).absent(); }));
  node.reset();
}

TEST_F(Filtering, AFollowedTableSaysAbsentAndNeverOfARowThatExists) {
  const TempDir folder;
  SqliteFile database(folder.path() / "shop.db");
  database.execute(R"(
      create table users (id integer primary key, name text collate nocase unique, code text);
      with recursive n(i) as (select 1 union all select i + 1 from n where i < 100010)
        insert into users select i, 'u' || i, 'c:' || i from n)");
  budget() = {.url = database.url(), .timeout = 1h};
  restart();
  const auto users = node->cache<int>(
      "user",
      {.key = "u:{id}", .source = "db", .table = "users", .max_staleness = 1h, .bloom = true});
  EXPECT_NEAR(static_cast<double>(users.health().filter->keys), 100'010, 20);
  EXPECT_GE(flood(users), 895);
  EXPECT_TRUE(eventually([&] { return users.get(-5).absent(); }));
  for (const auto& result : users.get_many(range(99'990, 21))) EXPECT_TRUE(result.has_value());

  database.execute(
      "begin; delete from users where id > 10; insert into users values (-5, 'New', 'c:new');"
      "commit");
  EXPECT_TRUE(in_time([&] { return users.get(-5).has_value(); }, 1ms));
  // Until the feed has reported the commit, it could still void a filter that is built after it.
  EXPECT_TRUE(in_time([&] { return users.health().filter->keys < 100; }, 1ms));

  const auto codes = node->cache<std::string>(
      "code", {.key = "c:{code...}", .source = "db", .table = "users", .bloom = true});
  EXPECT_EQ(codes.health().filter->keys, 11);
  const auto names = node->cache<std::string>(
      "name", {.key = "n:{name}", .source = "db", .table = "users", .bloom = true});
  EXPECT_THAT(names.health().filter->trouble, HasSubstr("the filter is off, since column 'name'"));

  CacheOptions query{.key = "q:{id}",
                     .source = "db",
                     .query = "select name from users where id = :id",
                     .bloom = true,
                     .all_keys = "select id from users"};
  EXPECT_THAT([&] { node->cache<int>("query", query); },
              ThrowsMessage<OptionError>(HasSubstr("{id:int}")));
  query.key = "q:{id:int}";
  EXPECT_EQ(node->cache<int>("query", query).health().filter->keys, 11);
  query.key = "w:{id:int}";
  query.all_keys = "select name from users";
  EXPECT_THAT(node->cache<int>("wrong", query).health().filter->trouble, HasSubstr("gives text"));
  EXPECT_THAT(
      [&] {
        node->cache<int>("typo",
                         {.key = "t:{id}", .source = "db", .table = "users", .ttl_by = {"nmae"}});
      },
      ThrowsMessage<OptionError>(HasSubstr("did you mean 'name'")));
  node.reset();
}

}  // namespace
}  // namespace levee::test
