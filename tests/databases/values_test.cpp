#include "databases/fixture.hpp"

namespace levee::test {
namespace {

struct Sample {
  std::string on_postgres;
  std::string on_mysql;
  std::string literal;
  std::string json;
};

class Values : public DatabaseTest {
 protected:
  /// Each sample is a column. They come between others, so that the feed must get past them too.
  void expect_json(const std::vector<Sample>& samples) {
    std::string columns;
    std::string values;
    std::string expected;
    std::string nulls;
    for (std::size_t i = 0; const Sample& sample : samples) {
      if (either(sample.on_postgres, sample.on_mysql).empty()) continue;
      columns += fmt::format("c{} {}, ", ++i, either(sample.on_postgres, sample.on_mysql));
      values += sample.literal + ", ";
      expected += fmt::format(R"("c{}":{},)", i, sample.json);
      nulls += fmt::format(R"("c{}":null,)", i);
    }
    create(fmt::format("create table t ({} id int primary key); insert into t (id) values (2), (3)",
                       columns));
    const auto table = open({.key = "{id}", .table = "t"});
    const auto query = open({.key = "{id:int}",
                             .query = "select * from t where id = :id",
                             .depends_on = {{"t", {{{"id", "id"}}}}}});
    settle();
    EXPECT_EQ(shown(table.get(1)), "absent");
    EXPECT_EQ(shown(table.get(2)), "{" + nulls + R"("id":2})");

    commit(fmt::format("insert into t values ({} 1)", values));
    EXPECT_EQ(shown(table.get_many({1, 3})[0]), "{" + expected + R"("id":1})");
    EXPECT_EQ(shown(query.get(1)), "{" + expected + R"("id":1})");
    EXPECT_TRUE(is_cached(table, 2));
  }
};

TEST_F(Values, NumbersAreExact) {
  expect_json({
      {"smallint", "tinyint", "-128", "-128"},
      {"int", "mediumint", "-8388608", "-8388608"},
      {"bigint", "int unsigned", "4294967295", "4294967295"},
      {"bigint", "bigint", "-9223372036854775808", "-9223372036854775808"},
      {"numeric(20)", "bigint unsigned", "18446744073709551615", "18446744073709551615"},
      {"numeric(10, 2)", "decimal(10, 2)", "-0.5", "-0.50"},
      {"numeric(65, 30)", "decimal(65, 30)",
       "12345678901234567890123456789012345.123456789012345678901234567890",
       "12345678901234567890123456789012345.123456789012345678901234567890"},
      {"numeric(8, 2)", "decimal(8, 2) zerofill", "1.5", "1.50"},
      {"int", "int(8) zerofill", "0", "0"},
      {"real", "float", "1.2345678", "1.2345678"},
      {"real", "float", "16777216", "16777216.0"},
      {"float8", "double", "0.1e0 + 0.2e0", either("0.3", "0.30000000000000004")},
      {"float8", "double", "1e300", "1e+300"},
      {"boolean", "boolean", "true", "true"},
      {"boolean", "bit(1)", "false", "false"},
      {"", "tinyint(1)", "7", "7"},
      {"", "bit(10)", "b'1000000001'", "513"},
      {"", "year", "2024", "2024"},
      {"float8", "", "'NaN'", R"("NaN")"},
      {"real", "", "'-Infinity'", R"("-Infinity")"},
      {"numeric", "", "'NaN'", R"("NaN")"},
  });
}

TEST_F(Values, TextAndBytesAreWhole) {
  if (is_postgres())
    execute("create type mood as enum ('sad', 'so so'); create domain code as text");
  const std::string uuid = "123e4567-e89b-12d3-a456-426655440000";
  expect_json({
      {"text", "text", "'é \"😀\" 中'", R"("é \"😀\" 中")"},
      {"varchar(300)", "varchar(300)", "repeat('é', 300)", fmt::format("\"{:é<300}\"", "")},
      {"text", "longtext", "repeat('x', 70000)", fmt::format("\"{:x<70000}\"", "")},
      {"varchar(9)", "varchar(9) character set latin1", "'ü '", R"("ü ")"},
      {"char(5)", "char(5)", "'ab'", R"("ab")"},
      {"char(255)", "char(255)", "''", R"("")"},
      {"code", "varchar(9) collate utf8mb4_bin", "'Ab'", R"("Ab")"},
      {"mood", "enum('sad', 'so so')", "'so so'", R"("so so")"},
      {"", "set('a', 'b')", "'b,a'", R"("a,b")"},
      {"uuid", is_mariadb() ? "uuid" : "char(36)", "'" + uuid + "'", '"' + uuid + '"'},
      {"bytea", "blob", either("'\\x00ff41'", "x'00ff41'"), R"("AP9B")"},
      {"bytea", "binary(3)", either("'\\x410000'", "'A'"), R"("QQAA")"},
      {"jsonb", "json", R"('{"a": [1, null]}')", R"({"a": [1, null]})"},
      {"json", "json", R"('"x"')", R"("x")"},
      {"", "point", "point(0, 0)", R"("AAAAAAEBAAAAAAAAAAAAAAAAAAAAAAAAAA==")"},
  });
}

TEST_F(Values, TimesAreIso8601WhateverTheServersZone) {
  expect_json({
      {"date", "date", "'2024-02-29'", R"("2024-02-29")"},
      {"time", "time", "'03:04:00'", R"("03:04:00")"},
      {"time", "time(3)", "'03:04:10.25'", R"("03:04:10.25")"},
      {"timestamp", "datetime", "'2024-02-29 03:04:00'", R"("2024-02-29T03:04:00")"},
      {"timestamp", "datetime(6)", "'2024-02-29 03:04:10.000100'", R"("2024-02-29T03:04:10.0001")"},
      {"timestamp", "datetime(3)", "'2024-02-29 03:04:10'", R"("2024-02-29T03:04:10")"},
      {"timestamptz", "timestamp(1) null", "'2024-03-01 03:04:05.5'",
       R"("2024-02-29T21:34:05.5Z")"},
      {"", "time", "'-100:00:01'", R"("-100:00:01")"},
      {"timetz", "", "'03:04:05-08'", R"("03:04:05-08:00")"},
      {"interval", "", "'1 day 90 minutes'", R"("P1DT1H30M")"},
      {"timestamptz", "", "'infinity'", R"("infinity")"},
  });
}

TEST_F(Values, ArraysAreNested) {
  if (!is_postgres()) GTEST_SKIP();
  execute("create type mood as enum ('sad', 'so so'); create domain count as int");
  expect_json({
      {"int[]", "", "'{{1,2},{3,null}}'", "[[1,2],[3,null]]"},
      {"int[]", "", "'[0:1]={7,8}'", "[7,8]"},
      {"text[]", "", R"(array['a,b', 'NULL', '', 'q"\', '{'])", R"(["a,b","NULL","","q\"\\","{"])"},
      {"text[]", "", "'{}'", "[]"},
      {"mood[]", "", "'{sad,so so}'", R"(["sad","so so"])"},
      {"count[]", "", "'{4}'", "[4]"},
      {"boolean[]", "", "'{t,f}'", "[true,false]"},
      {"jsonb[]", "", R"(array['{"a": 1}'::jsonb])", R"([{"a": 1}])"},
      {"bytea[]", "", R"(array['\x41'::bytea])", R"(["QQ=="])"},
      {"timestamptz[]", "", "'{2024-01-01 00:00+00}'", R"(["2024-01-01T00:00:00Z"])"},
      {"box[]", "", "'{(1,1),(0,0);(2,2),(0,0)}'", R"x(["(1,1),(0,0)","(2,2),(0,0)"])x"},
  });
}

}  // namespace
}  // namespace levee::test
