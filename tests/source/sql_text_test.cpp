#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fmt/format.h>

#include "source/sql/select.hpp"

namespace levee::source::sql {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Optional;

std::string mentioned(std::string_view sql) {
  std::string names;
  const Select select(sql, Dialect::mysql);
  for (const auto& mention : select.mentions()) {
    names +=
        fmt::format("{}{}{} ", mention.schema, mention.schema.empty() ? "" : ".", mention.name);
  }
  return names;
}

std::optional<std::vector<std::string>> used(std::string_view sql) {
  const Table users{.name = "users",
                    .id = "users",
                    .bare_name = "users",
                    .columns = {{"id"}, {"Name"}, {"visits"}}};
  return Select(sql, Dialect::postgres).columns_used(users);
}

TEST(SqlText, ParametersAreFoundOnlyOutsideQuotesCommentsAndCasts) {
  const auto in = [](Dialect dialect, std::string_view sql) {
    return Select(sql, dialect).parameters();
  };
  EXPECT_THAT(
      in(Dialect::postgres,
         R"(select ':a', 'it''s :b', E'\' :c', "x:d", $$ :e $$, $q$ $$ :f $q$, x::int, l[1:n], j ? 'k'
                                       /* /* :g */ :h */ -- :i
                                       , '\', :one, x=:two::text)"),
      ElementsAre("one", "two"));
  EXPECT_THAT(in(Dialect::mysql, R"(select 'a\' :a', "b\" :b", `:c`, 1--:one # :d
                                    /* /* :e */ :two /*!80000 :three */ -- :f)"),
              ElementsAre("one", "two", "three"));
  EXPECT_THAT(in(Dialect::postgres, "select $1"), ElementsAre(""));
  EXPECT_THAT(in(Dialect::mysql, "select ?"), ElementsAre(""));
}

TEST(SqlText, MarkersReplaceParametersAndNothingElse) {
  const std::vector<std::string> markers{"$1", "$2"};
  EXPECT_EQ(Select(" select :a /* :a */ ,':a',\n:bb ; -- done", Dialect::postgres).with(markers),
            "select $1 /* :a */ ,':a',\n$2");
}

TEST(SqlText, TablesAreFoundWhereverTheyCanStand) {
  EXPECT_EQ(mentioned("select x, y from a, b as c, `d`.`e f` g where h in (1, i) order by j, k"),
            "a b d.e f ");
  EXPECT_EQ(mentioned("select 1 from a left join (b, c cross join d) on f(x, y) = 1, e "
                      "straight_join g using (h, i)"),
            "a b c d e g ");
  EXPECT_EQ(
      mentioned(
          "select (select 1 from a), x from (select y, z from b) s, c where exists (table d)"),
      "a b c d ");
  EXPECT_EQ(mentioned("select 1 from a use index for order by (i), b partition (p, q) x, c union "
                      "select m, n from d"),
            "a b c d ");
  EXPECT_EQ(mentioned("select 1 from a join b on a.order = b.select, c"), "a b c ");
  EXPECT_EQ(mentioned("select extract(year from day), trim((select x from a) from y) from b"),
            "a b ");
  EXPECT_EQ(mentioned("select 1 from only, a, { oj b left join c on 1 }"), "only a b c ");
}

TEST(SqlText, AColumnIsUnusedOnlyIfNothingCouldReadIt) {
  EXPECT_THAT(used("select u.NAME, count(*), 2 * id from public.users as u -- visits"),
              Optional(ElementsAre("id", "Name")));
  EXPECT_THAT(used("select 'visits' from users"), Optional(IsEmpty()));
  for (const char* sql :
       {"select * from users", "select distinct * from users", "select 1, * from users",
        "select u.* from users u", "select distinct on (id) * from users",
        "select to_json(u) from users u", "select users from users",
        "select u.describe from users u", "select a from users u(a, b)",
        "select 1 from users natural join t", "table users", "select xmin from users",
        "select j from (users join t on true) j", "select id from a_view"}) {
    EXPECT_EQ(used(sql), std::nullopt) << sql;
  }
}

}  // namespace
}  // namespace levee::source::sql
