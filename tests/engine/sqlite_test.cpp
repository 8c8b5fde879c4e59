#include <gmock/gmock.h>

#include <cstdint>
#include <numeric>
#include <string>
#include <thread>
#include <tuple>

#include <levee/levee.hpp>

#include "engine/keyspace.hpp"
#include "support/async.hpp"
#include "support/gate.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee {

struct Length {
  std::size_t bytes;
  std::thread::id decoded_on = std::this_thread::get_id();
};

template <>
struct Codec<Length> {
  static Length decode(std::string_view json) {
    if (json.find("Bob") != std::string_view::npos) throw std::invalid_argument("not Bob");
    return {json.size()};
  }
};

namespace {

using namespace std::chrono_literals;
using test::eventually;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Sqlite : public ::testing::Test {
 protected:
  Sqlite() {
    database.execute(R"(
      create table users (id integer primary key, name text collate nocase);
      insert into users values (1, 'Ann'), (2, 'Bob');
      create table stock (shop text, item integer, count integer, primary key (shop, item));
      insert into stock values ('north', 7, 3), ('north', 8, 0);)");
    node = Node(options());
  }

  [[nodiscard]] NodeOptions options() const {
    return {.sources = {{"db", {.url = database.url(), .timeout = 1h}}},
            .caches = {{"user", {.key = "user:{id}", .source = "db", .table = "users"}}},
            .clock = clock};
  }

  test::TempDir folder;
  test::SqliteFile database{folder.path() / "shop.db"};
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  Node node;
};

TEST_F(Sqlite, ReadsTablesAndQueriesByTypedKeys) {
  const auto users = node.cache<std::uint64_t>("user");
  EXPECT_EQ(*users.get(1), R"({"id":1,"name":"Ann"})");
  EXPECT_TRUE(users.get(UINT64_MAX).absent());

  const auto stock = node.cache<std::tuple<std::string, int>>(
      "stock",
      {.key = "stock:{shop}:{item}", .source = "db", .table = "stock", .columns = {"count"}});
  EXPECT_EQ(*stock.get({"north", 7}), R"({"count":3})");

  const auto items = node.cache<std::string>(
      "items", {.key = "items:{shop}",
                .source = "db",
                .query = "select item from stock where shop = :shop order by 1",
                .rows = Rows::many});
  EXPECT_EQ(*items.get("north"), R"([{"item":7},{"item":8}])");
  EXPECT_EQ(*items.get("x' or '1'='1"), "[]");
}

TEST_F(Sqlite, ACodecThatThrowsFailsOnlyItsKey) {
  const auto results = node.cache<int, Length>("user").get_many({1, 2});
  EXPECT_EQ(results[0]->bytes, 21U);
  EXPECT_STREQ(results[1].error().what(), "not Bob");
}

TEST_F(Sqlite, ALoneReaderLoadsOnItsOwnThreadAndManyShareThePermit) {
  NodeOptions narrow = options();
  narrow.sources["db"].max_concurrency = 1;
  node = Node(narrow);
  const auto users = node.cache<int, Length>("user");
  EXPECT_EQ(users.get(1)->decoded_on, std::this_thread::get_id());
  test::in_parallel(4, [&](int thread) {
    for (int key = 100; key < 400; ++key) ASSERT_TRUE(users.get(key + thread % 2 * 300).absent());
  });
  EXPECT_EQ(users.stats().loaded_keys, 601U);
}

TEST_F(Sqlite, KeyTypesMustFitThePatternAndStayTheSame) {
  EXPECT_THAT([&] { node.cache<std::string>("user"); },
              ThrowsMessage<OptionError>(HasSubstr("{id} is an integer")));
  EXPECT_THAT(([&] { node.cache<std::tuple<int, int>>("user"); }),
              ThrowsMessage<OptionError>(HasSubstr("has 2 parts")));
  std::ignore = node.cache<int>("user").get(1);
  EXPECT_EQ(node.cache<int>("user").size(), 1U);
  EXPECT_THAT([&] { node.cache<long>("user"); },
              ThrowsMessage<OptionError>(HasSubstr("other types")));
  EXPECT_THAT([&] { node.cache<int>("usr"); }, ThrowsMessage<OptionError>(HasSubstr("has user")));
}

TEST_F(Sqlite, ACommitShowsByItselfAndReachesLoaderCachesToo) {
  const auto users = node.cache<int>("user");
  std::atomic<int> loads = 0;
  const auto derived =
      node.cache<int, int>("derived", {.source = "db"}, [&](int) { return ++loads; });
  EXPECT_TRUE(users.get(3).absent());
  EXPECT_EQ(*derived.get(0), 1);
  database.execute("insert into users values (3, 'Cy')");
  // The clock stands still, so only the feed can bring these about.
  EXPECT_TRUE(eventually([&] { return users.get(3).has_value() && *derived.get(0) > 1; }));
}

TEST_F(Sqlite, NoReadIsOlderThanMaxStaleness) {
  const auto users = node.cache<int>("user");
  for (int version = 0; version < 200; ++version) {
    const std::string name = "v" + std::to_string(version);
    database.execute("update users set name = '" + name + "' where id = 1");
    clock->advance(1s);
    ASSERT_THAT(*users.get(1), HasSubstr(name + '"'));
  }
}

TEST_F(Sqlite, ProofsKeepAnEntryServingAndWithoutThemAnErrorIsNotAbsence) {
  const auto users = node.cache<int>("user");
  // A read that finds no proof reloads, so each try uses an entry of its own from the start.
  std::vector<int> keys(50'000);
  std::iota(keys.begin(), keys.end(), 0);
  std::ignore = users.get_many(keys);
  clock->advance(10s);
  int key = 0;
  EXPECT_TRUE(eventually([&] { return users.get(key++).age() == 10s; }));
  std::filesystem::remove(database.path());
  clock->advance(1s);
  EXPECT_TRUE(users.get(1).failed());
}

TEST_F(Sqlite, AKeyInAnotherSpellingIsServedButNotKept) {
  const auto names = node.cache<std::string>(
      "name", {.key = "name:{name}", .source = "db", .table = "users", .columns = {"id"}});
  EXPECT_EQ(*names.get("ANN"), R"({"id":1})");
  EXPECT_EQ(names.size(), 0U);
  std::ignore = names.get("Ann");
  EXPECT_EQ(names.size(), 1U);
}

TEST_F(Sqlite, ATimeoutCancelsTheQueryAndFreesItsPermit) {
  NodeOptions narrow = options();
  narrow.sources["db"].max_concurrency = 1;
  node = Node(narrow);
  const auto endless = node.cache<int>(
      "endless", {.key = "endless:{n:int}",
                  .source = "db",
                  .query = "with recursive r(i) as (select :n union all select i from r) "
                           "select count(*) as n from r"});
  for (const unsigned round : {1U, 2U}) {
    auto reader = round == 1 ? std::async(std::launch::async, [&] { return endless.get(1); })
                             : test::start(endless.get_async(1));
    ASSERT_TRUE(eventually([&] { return endless.stats().loads == round; }));
    clock->advance(1h);
    EXPECT_THAT(reader.get().error().what(), HasSubstr("(timeout)"));
    EXPECT_TRUE(node.cache<int>("user").get(1));
  }
}

TEST_F(Sqlite, AKeyThatNeverEndsDoesNotFailTheKeysBatchedWithIt) {
  NodeOptions hasty = options();
  hasty.sources["db"].timeout =
      80ms;  // of real time for a trip, while the node's clock stands still
  node = Node(hasty);
  const auto counts = node.cache<int>(
      "count", {.key = "count:{n:int}",
                .source = "db",
                .query = "with recursive r(i) as (select :n union all select i from r where i = 2) "
                         "select count(*) as n from r",
                .ttl = 24h,
                .max_staleness = 24h});
  auto reader = test::start(counts.get_many_async({1, 2, 3, 4}));
  ASSERT_TRUE(eventually([&] { return counts.size() == 3; }));
  ASSERT_TRUE(eventually([&] {
    clock->advance(80ms);
    return reader.wait_for(0s) == std::future_status::ready;
  }));
  EXPECT_THAT(reader.get()[1].error().what(), HasSubstr("(timeout)"));
  for (const auto& result : counts.get_many({1, 3, 4})) EXPECT_EQ(result.tier(), Tier::local);
}

TEST_F(Sqlite, ACacheThatFailsToOpenLeavesItsNameFree) {
  const CacheOptions by_id{.key = "u:{id}", .source = "db", .table = "users"};
  EXPECT_THROW(node.cache<std::string>("u", by_id), OptionError);
  EXPECT_TRUE(node.cache<int>("u", by_id).get(1));
}

TEST_F(Sqlite, FromFileNamesTheLineOfAMistake) {
  const std::string head =
      "[source.db]\nurl = 'sqlite:shop.db'\n[cache.u]\nkey = 'u:{id}'\nsource = 'db'\n";
  EXPECT_TRUE(
      Node::from_file(folder.write("good.toml", head + "table = 'users'")).cache<int>("u").get(1));
  EXPECT_THAT([&] { Node::from_file(folder.write("bad.toml", head + "table = 'user'")); },
              ThrowsMessage<OptionError>(HasSubstr("bad.toml:6")));
}

TEST_F(Sqlite, TextKeysFindTheirCacheAmongNestedPrefixes) {
  NodeOptions many = options();
  const std::vector<std::string> patterns{"{id}",       "u{id}",       "user:{id}:x",
                                          "user:a{id}", "user:b:{id}", "v{id}"};
  for (const std::string& key : patterns)
    many.caches[key] = {.key = key, .source = "db", .table = "users"};
  engine::Engine engine(many);
  const engine::Keyspace keyspace(engine);
  const auto route = [&](std::string_view text) {
    std::string scratch;
    const engine::TextKey key = keyspace.route(text, scratch, keyspace.named("v{id}"));
    return key.cache == nullptr ? "none" : key.cache->name + " " + std::string(key.id);
  };
  EXPECT_EQ(route("007"), "{id} 7");
  EXPECT_EQ(route("u-01"), "u{id} -1");
  EXPECT_EQ(route("user:1"), "user 1");
  EXPECT_EQ(route("user:01:x"), "user:{id}:x 1:x");
  EXPECT_EQ(route("user:b:2"), "user:b:{id} 2");
  EXPECT_EQ(route("user:c"), "none");

  many.caches["clash"] = {.key = "user:1{id}", .source = "db", .table = "users"};
  EXPECT_THAT([&] { const Node clashing(many); },
              ThrowsMessage<OptionError>(HasSubstr("match both")));

  // It is refused before any is looked at.
  for (int i = 0; i < UINT16_MAX; ++i) many.caches[std::to_string(i)];
  EXPECT_THAT([&] { const Node crowded(std::move(many)); },
              ThrowsMessage<OptionError>(HasSubstr("at most 65,535 caches")));
}

}  // namespace
}  // namespace levee
