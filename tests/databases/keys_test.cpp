#include <tuple>

#include "databases/fixture.hpp"

namespace levee::test {
namespace {

class Keys : public DatabaseTest {
 protected:
  /// A text type in which `Ada` is `ADA`.
  std::string loose_text() {
    if (is_postgres())
      execute(
          "create collation if not exists loose (provider = icu, locale = 'und-u-ks-level1', "
          "deterministic = false)");
    return either("text collate loose", "varchar(40)");
  }

  /// The row is found under `key`, and a change to it invalidates that key alone.
  void expect_followed(const std::string& type, const std::string& literal, const std::string& key,
                       const std::string& other) {
    SCOPED_TRACE(type);
    const std::string table = fmt::format("t{}", ++tables_);
    create(fmt::format(
        "create table {0} (k {1} primary key, v int); insert into {0} values ({2}, 1), ({3}, 7)",
        table, type, literal, other));
    const auto cache =
        open<std::string>({.key = "{k...}",
                           .query = fmt::format("select v from {} where k = :k", table),
                           .depends_on = {{table, {{{"k", "k"}}}}}});
    settle();
    EXPECT_EQ(shown(cache.get(key)), R"({"v":1})");
    commit(fmt::format("update {} set v = 8 where v = 7", table));
    EXPECT_TRUE(is_cached(cache, key));
    commit(fmt::format("update {} set v = 2 where v = 1", table));
    EXPECT_EQ(shown(cache.get(key)), R"({"v":2})");
  }

 private:
  int tables_ = 0;
};

TEST_F(Keys, TheFeedSpellsEachTypeAsAKeyDoes) {
  const std::string uuid = "123e4567-e89b-12d3-a456-426655440000";
  if (is_postgres()) execute("create type mood as enum ('sad', 'it''s fine')");
  expect_followed("smallint", "-3", "-3", "4");
  expect_followed(either("int", "mediumint"), "-70000", "-70000", "4");
  expect_followed(either("numeric(20)", "bigint unsigned"), "18446744073709551615",
                  "18446744073709551615", "18446744073709551614");
  expect_followed("decimal(22, 11)", "-12345678901.5", "-12345678901.50000000000", "0");
  expect_followed("decimal(4, 2)", "0.05", "0.05", "1");
  expect_followed("varchar(100)", "'é:😀 x'", "é:😀 x", "'b'");
  expect_followed("char(80)", "'ab'", "ab", "'b'");
  expect_followed(either("mood", "enum('sad', 'it''s fine')"), "'it''s fine'", "it's fine",
                  "'sad'");
  expect_followed("date", "'2024-02-29'", "2024-02-29", "'2024-03-01'");
  expect_followed(either("timestamp", "datetime(3)"), "'2024-02-29 03:04:05.25'",
                  "2024-02-29T03:04:05.25", "'2024-03-01'");
  expect_followed(either("bytea", "binary(3)"), either("'\\x410000'", "'A'"),
                  std::string("A\0\0", 3), "'b'");
  if (installation().flavor != Flavor::mysql)
    expect_followed("uuid", "'" + uuid + "'", uuid, "'00000000-0000-1000-8000-000000000000'");
  if (is_postgres())
    expect_followed("timestamptz", "'2024-03-01 03:00'", "2024-02-29T21:30:00Z", "'2024-03-02'");
}

TEST_F(Keys, OneThatNoRowCouldHaveIsAbsent) {
  create(
      fmt::format("create table t (id int primary key, code {} unique, word varchar(9) unique, "
                  "price decimal(4, 2) unique);"
                  "insert into t values (0, '00000000-0000-1000-8000-000000000000', 'a', 0)",
                  is_postgres() || is_mariadb() ? "uuid" : "char(36)"));
  source.follow = false;
  EXPECT_EQ(shown(open<std::uint64_t>({.key = "{id}", .table = "t"}).get(UINT64_MAX)), "absent");
  EXPECT_EQ(
      shown(open({.key = "{id:int}", .query = "select id from t where id = :id"}).get(INT64_MAX)),
      "absent");
  for (const char* column : {"code", "word", "price"}) {
    const auto cache = open<std::string>({.key = fmt::format("{{{}}}", column), .table = "t"});
    const std::vector<std::string> junk{"0abc", "\xFF", std::string("a\0b", 3), "' or 1=1 --",
                                        "\"},{\\"};
    for (const auto& result : cache.get_many(junk)) EXPECT_EQ(shown(result), "absent") << column;
  }
}

TEST_F(Keys, CompositeOnesAreBatchedAndFollowed) {
  create(
      "create table stock (shop varchar(9), item int, amount int, primary key (shop, item));"
      "insert into stock values ('north', 7, 3), ('north', 8, 0), ('south', 7, 5)");
  using Key = std::tuple<std::string, int>;
  const auto stock = open<Key>({.key = "{shop}:{item}", .table = "stock", .columns = {"amount"}});
  settle();
  const auto found = stock.get_many(std::vector<Key>{{"south", 7}, {"south", 8}, {"north", 8}});
  EXPECT_EQ(shown(found[0]) + shown(found[1]) + shown(found[2]),
            R"({"amount":5}absent{"amount":0})");
  commit("update stock set item = 8 where shop = 'south'");
  EXPECT_EQ(shown(stock.get({"south", 7})), "absent");
  EXPECT_EQ(shown(stock.get({"south", 8})), R"({"amount":5})");
  EXPECT_TRUE(is_cached(stock, {"north", 8}));
}

TEST_F(Keys, ARowIsKeptOnlyUnderItsOwnSpelling) {
  create(
      fmt::format("create table people (name {} primary key, age int); insert into people values "
                  "('Ada', 1), ('Zoe', 1)",
                  loose_text()));
  const auto table = open<std::string>({.key = "{name}", .table = "people", .columns = {"age"}});
  const auto query = open<std::string>({.key = "{name}",
                                        .query = "select age from people where name = :name",
                                        .depends_on = {{"people", {{{"name", "name"}}}}}});
  settle();
  for (const auto& cache : {table, query}) {
    for (const auto& result : cache.get_many({"ADA", "Ada", "Zoe", "ádá"}))
      EXPECT_EQ(shown(result), R"({"age":1})");
    EXPECT_TRUE(is_cached(cache, "Ada"));
    EXPECT_FALSE(is_cached(cache, "ADA"));
    EXPECT_EQ(shown(cache.get("BOB")), "absent");
    EXPECT_TRUE(is_cached(cache, "BOB"));
  }
  commit("update people set age = 2 where name = 'ada'");
  EXPECT_TRUE(is_cached(table, "BOB"));
  commit("insert into people values ('Bob', 3)");
  for (const auto& cache : {table, query}) {
    EXPECT_EQ(shown(cache.get("ádá")), R"({"age":2})");
    EXPECT_EQ(shown(cache.get("Ada")), R"({"age":2})");
    EXPECT_EQ(shown(cache.get("BOB")), R"({"age":3})");
    EXPECT_TRUE(is_cached(cache, "Zoe"));
  }
}

TEST_F(Keys, ANewSpellingReachesTheListsThatItJoins) {
  create(
      fmt::format("create table posts (id int primary key, tag {}); insert into posts values (1, "
                  "'sql'), (2, 'c')",
                  loose_text()));
  identify_fully({"posts"});
  const auto lists =
      open<std::string>({.key = "{tag}", .table = "posts", .columns = {"id"}, .rows = Rows::many});
  settle();
  for (const char* tag : {"sql", "c", "GO"}) {
    EXPECT_TRUE(lists.get(tag).has_value());
    EXPECT_TRUE(is_cached(lists, tag));
  }
  commit("insert into posts values (3, 'SQL'), (4, 'go')");
  EXPECT_EQ(shown(lists.get("sql")), R"([{"id":1},{"id":3}])");
  EXPECT_EQ(shown(lists.get("GO")), R"([{"id":4}])");
  EXPECT_TRUE(is_cached(lists, "c"));
  commit("delete from posts where id = 3");
  EXPECT_EQ(shown(lists.get("sql")), R"([{"id":1}])");
}

TEST_F(Keys, TextThatReachesAnIntegerOrAUuidIsKeptOnlyInItsUsualForm) {
  const bool has_uuids = installation().flavor != Flavor::mysql;
  create(
      fmt::format("create table t (id int primary key, code {}); insert into t values (42, "
                  "'abcdef00-0000-1000-8000-000000000000')",
                  has_uuids ? "uuid" : "char(36)"));
  identify_fully({"t"});
  const auto by_id = open<std::string>({.key = "{id}",
                                        .query = "select id from t where id = :id",
                                        .depends_on = {{"t", {{{"id", "id"}}}}}});
  const auto by_code = open<std::string>({.key = "{code}", .table = "t", .columns = {"id"}});
  settle();
  const std::vector<std::string> codes{"ABCDEF00-0000-1000-8000-000000000000",
                                       "abcdef00-0000-1000-8000-000000000000"};
  for (const auto& result : by_id.get_many({"042", "42"})) EXPECT_EQ(shown(result), R"({"id":42})");
  for (const auto& result : by_code.get_many(codes)) EXPECT_EQ(shown(result), R"({"id":42})");
  EXPECT_TRUE(is_cached(by_id, "42") && is_cached(by_code, codes[1]));
  commit("delete from t");
  for (const auto& result : by_id.get_many({"042", "42"})) EXPECT_EQ(shown(result), "absent");
  for (const auto& result : by_code.get_many(codes)) EXPECT_EQ(shown(result), "absent");
}

TEST_F(Keys, OddNamesAreQuoted) {
  const std::string table = either(R"("Odd ""t`")", "`Odd \"t```");
  create(
      fmt::format("create table {0} ({1} int primary key, {2} int); insert into {0} values (1, 2)",
                  table, either("\"select\"", "`select`"), either("\"a ?:b\"", "`a ?:b`")));
  const auto cache = open({.key = "{SELECT}", .table = "odd \"T`"});
  settle();
  EXPECT_EQ(shown(cache.get(1)), R"({"select":1,"a ?:b":2})");
  commit("truncate " + table);
  EXPECT_EQ(shown(cache.get(1)), "absent");
}

}  // namespace
}  // namespace levee::test
