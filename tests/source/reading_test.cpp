#include "source/fixture.hpp"

namespace levee::source {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Reading = SqliteTest;

TEST_F(Reading, GivesARowAsJson) {
  execute(R"(
      create table t (id integer primary key, n, r real, s text, b blob, ok boolean, doc json,
                      twice as (id * 2));
      insert into t values
        (1, -9223372036854775808, 0.1, 'é"' || char(0), x'00ff', 1, '{"a": [1]}'),
        (2, null, 9e999, '', x'', 7, '{broken'))");
  const auto query = prepare({.key = "t:{id}", .table = "t"});
  EXPECT_EQ(get(*query, {"1"}), R"({"id":1,"n":-9223372036854775808,"r":0.1,"s":"é\"\u0000",)"
                                R"("b":"AP8=","ok":true,"doc":{"a": [1]},"twice":2})");
  EXPECT_EQ(get(*query, {"2"}), R"({"id":2,"n":null,"r":"Infinity","s":"","b":"","ok":7,)"
                                R"("doc":"{broken","twice":4})");
  EXPECT_EQ(get(*query, {"3"}), "absent");
}

TEST_F(Reading, ReadsAUtf16Database) {
  execute(
      "pragma encoding = 'utf-16'; create table t (k text primary key, v); "
      "insert into t values ('é', '😀')");
  EXPECT_EQ(get(*prepare({.key = "t:{k}", .table = "t"}), {"é"}), R"({"k":"é","v":"😀"})");
}

TEST_F(Reading, QuotesNamesAndOnlyBindsKeys) {
  execute(
      R"(create table "a ""b" ("select" text, "x""y"); insert into "a ""b" values ('o''k', 1))");
  const auto query = prepare({.key = "t:{SELECT}", .table = "A \"B", .columns = {"X\"Y"}});
  EXPECT_EQ(get(*query, {"o'k"}), R"({"x\"y":1})");
  EXPECT_EQ(get(*query, {"' or ''='"}), "absent");
}

TEST_F(Reading, APlaceholderTakesItsColumnsType) {
  execute(
      "create table t (a bigint, b varchar(9), primary key (a, b)) without rowid;"
      "insert into t values (9223372036854775807, '007')");
  const auto query = prepare({.key = "t:{a}:{b}", .table = "t", .columns = {"b"}});
  EXPECT_EQ(query->pattern().placeholders()[0].type, key::PartType::integer);
  EXPECT_EQ(query->pattern().placeholders()[1].type, key::PartType::text);
  EXPECT_EQ(get(*query, {"9223372036854775807", "007"}), R"({"b":"007"})");
  EXPECT_EQ(get(*query, {"9223372036854775807", "7"}), "absent");
  EXPECT_EQ(get(*query, {"9223372036854775808", "007"}), "absent");
}

TEST_F(Reading, FindsKeysOfEveryStorageClassInAnUntypedColumn) {
  execute(
      "create table t (k primary key, v);"
      "insert into t values (7, 1), ('8', 2), (1.5, 3), (x'ff00', 4), ('', 5)");
  const auto query = prepare({.key = "t:{k}", .table = "t", .columns = {"v"}});
  EXPECT_EQ(get(*query, {"7"}), R"({"v":1})");
  EXPECT_EQ(get(*query, {"8"}), R"({"v":2})");
  EXPECT_EQ(get(*query, {"1.5"}), R"({"v":3})");
  EXPECT_EQ(get(*query, {std::string("\xFF\0", 2)}), R"({"v":4})");
  EXPECT_EQ(get(*query, {""}), R"({"v":5})");
  EXPECT_EQ(get(*query, {"07"}), R"(uncacheable {"v":1})");
  EXPECT_EQ(get(*query, {"nan"}), "absent");
}

TEST_F(Reading, KeepsARowOnlyUnderItsOwnSpelling) {
  execute(
      "create table t (name text collate nocase, r real, v); insert into t values ('Ada', 2, 1)");
  const auto by_name = prepare({.key = "t:{name}", .table = "t", .columns = {"v"}});
  EXPECT_EQ(get(*by_name, {"Ada"}), R"({"v":1})");
  EXPECT_EQ(get(*by_name, {"ADA"}), R"(uncacheable {"v":1})");
  const auto by_real = prepare({.key = "t:{r}", .table = "t", .columns = {"v"}});
  EXPECT_EQ(get(*by_real, {"2.0"}), R"({"v":1})");
  EXPECT_EQ(get(*by_real, {"2.00"}), R"(uncacheable {"v":1})");
}

TEST_F(Reading, ManyRowsComeInKeyOrderWhicheverIndexIsUsed) {
  execute(R"(create table keyed (id text primary key, g int, v); create table heap (g int, v);
             create index keyed_g on keyed (g, v desc); create index heap_g on heap (g, v desc);
             insert into keyed values ('b', 1, 2), ('a', 1, 1); insert into heap values (1, 1), (1, 2);
             create view seen as select g, v from heap)");
  for (const char* table : {"keyed", "heap", "seen"}) {
    const auto query =
        prepare({.key = "{g}", .table = table, .columns = {"v"}, .rows = Rows::many});
    EXPECT_EQ(get(*query, {"1"}), R"([{"v":1},{"v":2}])") << table;
    EXPECT_EQ(get(*query, {"2"}), "[]") << table;
  }
}

TEST_F(Reading, AKeyMayBeTheRowidOrHaveNoPlaceholder) {
  execute("create table t (v); insert into t values ('a'), ('b')");
  EXPECT_EQ(get(*prepare({.key = "t:{rowid}", .table = "t"}), {"2"}), R"({"v":"b"})");
  EXPECT_EQ(get(*prepare({.key = "all", .table = "t", .rows = Rows::many}), {}),
            R"([{"v":"a"},{"v":"b"}])");
}

TEST_F(Reading, AQueryBindsByName) {
  const auto query =
      prepare({.key = "q:{a:int}:{b}", .query = "select :b as b, :a + :a as a; -- doubled"});
  EXPECT_EQ(get(*query, {"21", "21"}), R"({"b":"21","a":42})");
}

TEST_F(Reading, AQueryMayUseAVirtualTable) {
  execute("create virtual table docs using fts5(body); insert into docs values ('flood wall')");
  const auto query = prepare({.key = "{q}", .query = "select body from docs where docs match :q"});
  EXPECT_EQ(get(*query, {"flood"}), R"({"body":"flood wall"})");
  EXPECT_THAT(get(*query, {"\""}), StartsWith("failed"));
}

TEST_F(Reading, ABadKeyDoesNotFailItsBatch) {
  execute(R"(create table t (id int, v, n default 0);
             insert into t (id, v) values (1, 'a'), (2, 'b'), (2, 'c'), (3, cast(x'ff' as text)),
                                          (4, null), (6, 'f');
             insert into t values (5, 'e', -9223372036854775808))");
  const auto query = prepare({.key = "{id:int}",
                              .query = "select coalesce(v, zeroblob(70000000)) as v from t "
                                       "where id = :id and abs(iif(id = :id, n, 0)) = 0"});
  const std::vector<key::Parts> keys{{"1"}, {"2"}, {"3"}, {"4"}, {"5"}, {"6"}, {"7"}};
  std::vector<std::string> answers;
  for (const Fetched& fetched : query->fetch(keys, never)) answers.push_back(shown(fetched));
  EXPECT_THAT(answers, ElementsAre(R"({"v":"a"})", StartsWith("failed: several rows"),
                                   HasSubstr("not UTF-8"), HasSubstr("over 64 MiB"),
                                   "failed: integer overflow", R"({"v":"f"})", "absent"));
}

}  // namespace
}  // namespace levee::source
