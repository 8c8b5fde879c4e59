#include <numeric>

#include "databases/fixture.hpp"
#include "support/async.hpp"

namespace levee::test {
namespace {

class Batches : public DatabaseTest {
 protected:
  Batches() {
    source.follow = false;
    create(
        "create table t (id int primary key, team int, v int); insert into t select i, i % 10, i "
        "from " +
        numbers(300));
  }

  static std::vector<std::int64_t> ids(std::size_t count) {
    std::vector<std::int64_t> all(count);
    std::iota(all.begin(), all.end(), 1);
    return all;
  }

  /// It takes `seconds`, which may depend on `id`.
  static std::string slow_query(const std::string& seconds) {
    return fmt::format("select id from t where id = :id and {}({}) {}", either("pg_sleep", "sleep"),
                       seconds, either("is not null", "= 0"));
  }
};

TEST_F(Batches, ATableReadsManyKeysInOneRequest) {
  const Relay& link = use_relay();
  const auto cache = open({.key = "{id}", .table = "t", .columns = {"v"}});
  EXPECT_EQ(cache.get_many(ids(200)).size(), 200U);
  cache.clear();
  const std::size_t before = link.requests;
  const auto results = cache.get_many(ids(200));
  EXPECT_EQ(link.requests - before, 1U);
  for (int id = 0; const auto& result : results)
    EXPECT_EQ(shown(result), fmt::format(R"({{"v":{}}})", ++id));
}

TEST_F(Batches, ManyRowsComeInKeyOrder) {
  execute("delete from t where id > 21; update t set v = 0 where id = 1");
  const auto lists = open({.key = "{team}", .table = "t", .columns = {"id"}, .rows = Rows::many})
                         .get_many({1, 77, 2});
  EXPECT_EQ(shown(lists[0]) + shown(lists[1]) + shown(lists[2]),
            R"([{"id":1},{"id":11},{"id":21}][][{"id":2},{"id":12}])");
}

TEST_F(Batches, AQueryReadsManyKeysInOneTrip) {
  const auto cache =
      open({.key = "{id:int}",
            .query = "select v + :id as twice /* :not */ from t where id = :id and ':x' <> '?';"});
  const auto results = cache.get_many(ids(250));
  EXPECT_EQ(cache.stats().loads, 1U);
  for (int id = 0; const auto& result : results)
    EXPECT_EQ(shown(result), fmt::format(R"({{"twice":{}}})", 2 * ++id));
}

TEST_F(Batches, ABadKeyFailsAlone) {
  execute("delete from t where id > 13");
  execute(
      "create view picky as select id, (select u.v from t u where u.team = t.team) as v from t");
  const auto view = open({.key = "{id}", .table = "picky", .columns = {"v"}});
  const auto query = open({.key = "{id:int}", .query = "select v from picky where id = :id"});
  const auto teams = open({.key = "{team}", .table = "t", .columns = {"v"}});
  for (const auto& cache : {view, query, teams}) {
    const auto results = cache.get_many({4, 1, 2, 5, 3, 6, 99});
    for (const std::size_t bad : {1U, 2U, 4U})
      EXPECT_THAT(shown(results[bad]), StartsWith("failed"));
    EXPECT_EQ(shown(results[0]) + shown(results[3]) + shown(results[5]) + shown(results[6]),
              R"({"v":4}{"v":5}{"v":6}absent)");
  }
}

TEST_F(Batches, ASlowKeyDoesNotHoldUpThoseBesideIt) {
  source.timeout = 2s;
  const auto cache =
      open({.key = "{id:int}", .query = slow_query("case id when 3 then 600 else 0 end")});
  auto all = start(cache.get_many_async(ids(6)));
  EXPECT_TRUE(await([&] { return cache.size() == 5; }));
  clock->advance(3s);
  EXPECT_THAT(shown(all.get()[2]), StartsWith("failed"));
}

TEST_F(Batches, ATimeoutStopsTheQueryAtTheServer) {
  source.max_concurrency = 1;
  source.timeout = 1h;
  const auto cache =
      open({.key = "{id:int}", .query = slow_query("case id when 3 then 600 else 0 end")});
  auto slow = start(cache.get_async(3));
  ASSERT_TRUE(await([&] { return running("sleep") == 1; }));
  clock->advance(61min);
  EXPECT_THAT(shown(slow.get()), HasSubstr("timeout"));
  EXPECT_EQ(shown(cache.get(1)), R"({"id":1})");
  EXPECT_TRUE(await([&] { return running("sleep") == 0; }));
}

TEST_F(Batches, ClosingTheNodeStopsItsQueries) {
  source.timeout = 1h;
  auto slow = start(open({.key = "{id:int}", .query = slow_query("600")}).get_async(1));
  ASSERT_TRUE(await([&] { return running("sleep") == 1; }));
  close_node();
  EXPECT_TRUE(slow.get().failed());
  EXPECT_TRUE(await([&] { return running("sleep") == 0; }));
}

TEST_F(Batches, LargeValuesComeAFewAtATimeAndOneTooLargeFails) {
  execute(
      fmt::format("create view wide as select id, repeat('x', case id when 300 then 68000000 else "
                  "500000 end) as v from t"));
  const auto cache = open({.key = "{id}", .table = "wide"});
  for (const auto& result : cache.get_many(ids(40))) EXPECT_GT(shown(result).size(), 500'000U);
  EXPECT_GT(cache.stats().loads, 4U);
  const auto results = cache.get_many({300, 41});
  EXPECT_EQ(shown(results[0]).substr(0, 100), "failed: the value is over 64 MiB");
  EXPECT_TRUE(results[1].has_value());
}

TEST_F(Batches, ColumnsFollowTheSchema) {
  const auto cache = open({.key = "{id}", .table = "t"});
  const auto expect_row = [&](const auto& matcher) {
    cache.clear();
    EXPECT_THAT(shown(cache.get(1)), matcher);
    cache.clear();
    EXPECT_THAT(shown(cache.get_many({1, 2})[0]), matcher);
  };
  expect_row(R"({"id":1,"team":1,"v":1})");
  execute("alter table t drop column team");
  expect_row(R"({"id":1,"v":1})");
  execute("alter table t rename column v to w");
  expect_row(R"({"id":1,"w":1})");
  execute(either("alter table t alter id type bigint, alter w type text",
                 "alter table t modify id bigint, modify w text"));
  expect_row(R"({"id":1,"w":"1"})");
  execute("alter table t rename to away");
  expect_row(StartsWith("failed: the database has no table 't'"));
  execute("alter table away rename to t");
  expect_row(R"({"id":1,"w":"1"})");
  execute(either("alter table t alter id type text", "alter table t modify id varchar(9)"));
  expect_row(HasSubstr("changed type"));
}

TEST_F(Batches, NothingIsWritten) {
  execute(
      either("create function bump() returns int security definer language sql as 'update t set v "
             "= 0 returning 1'",
             "set global log_bin_trust_function_creators = 1; create function bump() returns int "
             "begin update t set v = 0; return 1; end"));
  try {
    EXPECT_THAT(shown(open({.key = "{id:int}", .query = "select bump() + :id as n"}).get(1)),
                testing::ContainsRegex("read.only|READ ONLY"));
  } catch (const OptionError& error) {
    EXPECT_THAT(error.what(), HasSubstr("READ ONLY"));
  }
  EXPECT_EQ(app.value("select v from t where id = 1"), "1");
  for (const char* query :
       {"delete from t where id = :id", "select id from t where id = :id for update",
        "select 1; select :id",
        "with gone as (delete from t where id = :id returning id) select * from gone"}) {
    EXPECT_THAT(refusal({.key = "{id:int}", .query = query}), HasSubstr("the query must be"))
        << query;
  }
}

}  // namespace
}  // namespace levee::test
