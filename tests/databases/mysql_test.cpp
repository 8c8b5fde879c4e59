#include "databases/fixture.hpp"

namespace levee::test {
namespace {

class Mysql : public UsersTest {
 protected:
  void SetUp() override {
    if (is_postgres()) GTEST_SKIP();
    UsersTest::SetUp();
  }
};

TEST_F(Mysql, AMinimalRowImageGivesTheKeyOrClearsTheCache) {
  const auto names = warm_names();
  const auto by_visits =
      open({.key = "{visits}", .table = "users", .columns = {"id"}, .rows = Rows::many});
  settle();
  EXPECT_EQ(shown(by_visits.get(5)), "[]");
  EXPECT_TRUE(by_visits.get(0).has_value());
  commit(
      "set binlog_row_image = minimal; update users set visits = 5 where id = 1; update users set "
      "name = 'Bo' where id = 2");
  EXPECT_EQ(shown(by_visits.get(5)) + shown(by_visits.get(0)), R"([{"id":1}][{"id":2},{"id":3}])");
  EXPECT_TRUE(is_cached(names, 1));
  EXPECT_EQ(shown(names.get(2)), named("Bo"));

  execute("set global binlog_row_image = minimal");
  EXPECT_THAT(refusal({.key = "{visits}", .table = "users"}),
              HasSubstr("binlog_row_image = FULL;"));
  execute("set global binlog_row_image = full");
}

TEST_F(Mysql, WhatIsNotLoggedAsPlainRowsClearsTheCaches) {
  const auto names = warm_names();
  execute(
      "create table pokes (id int); create trigger poke after insert on pokes for each row update "
      "users set name = 'Poked'");
  commit("set binlog_format = statement; insert into pokes values (1); set binlog_format = row");
  EXPECT_EQ(shown(names.get(1)), named("Poked"));

  const std::string compress = is_mariadb()
                                   ? "set global log_bin_compress_min_len = 10, log_bin_compress = "
                                   : "set binlog_transaction_compression = ";
  commit(compress + "on; update users set name = repeat('z', 40); " + compress + "off");
  EXPECT_EQ(shown(names.get(1)), named(std::string(40, 'z')));
  EXPECT_EQ(trouble(), "");
}

TEST_F(Mysql, AnXaTransactionShowsWhenItCommits) {
  const auto names = warm_names();
  commit("xa start 'x'; update users set name = 'Amy' where id = 1; xa end 'x'; xa prepare 'x'");
  EXPECT_EQ(shown(names.get(1)), named("Ann"));
  commit("xa commit 'x'");
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  commit(
      "xa start 'y'; update users set name = 'Ada' where id = 1; xa end 'y'; xa commit 'y' one "
      "phase");
  EXPECT_EQ(shown(names.get(1)), named("Ada"));
  EXPECT_TRUE(is_cached(names, 2));
}

TEST_F(Mysql, TheFeedGoesOnThroughNewFilesAndOtherEngines) {
  execute("create table plain (id int primary key) engine = myisam");
  const auto plain = open({.key = "{id}", .table = "plain"});
  const auto names = warm_names();
  EXPECT_TRUE(plain.get(1).absent());
  commit(
      "flush binary logs; set global binlog_checksum = none; update users set name = 'Amy' where "
      "id = 1; set global binlog_checksum = crc32");
  commit("insert into plain values (1); analyze table users");
  EXPECT_EQ(shown(names.get(1)) + shown(plain.get(1)), named("Amy") + R"({"id":1})");
  EXPECT_TRUE(is_cached(names, 2));
}

TEST_F(Mysql, AKeyInAnotherCharacterSetIsNeverStale) {
  execute(
      "create table words (word varchar(9) character set latin1 primary key, v int); insert into "
      "words values ('für', 1), ('a', 1)");
  const auto words = open<std::string>({.key = "{word}", .table = "words", .columns = {"v"}});
  settle();
  const auto results = words.get_many({"für", "😀", "a"});
  EXPECT_EQ(shown(results[0]) + shown(results[2]), R"({"v":1}{"v":1})");
  EXPECT_EQ(shown(results[1]), "absent");
  commit("update words set v = 2 where word = 'für'");
  EXPECT_EQ(shown(words.get("für")), R"({"v":2})");
}

TEST_F(Mysql, TheServersSessionDefaultsChangeNoValue) {
  execute("alter table users modify name char(9); update users set name = 'é😀'");
  execute(
      "set @mode = @@global.sql_mode; set global init_connect = 'set names latin1', sql_mode = "
      "'ANSI_QUOTES,PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES'");
  EXPECT_EQ(shown(warm_names().get(1)), named("é😀"));
  execute("set global init_connect = '', sql_mode = @mode");
}

TEST_F(Mysql, ColumnsMovedByUnloggedDdlAreNoticed) {
  const auto names = warm_names();
  execute(
      "set sql_log_bin = 0; alter table users add z int not null default 0 first; set sql_log_bin "
      "= 1");
  for (const char* who : {"Amy", "Ada"}) {
    commit(fmt::format("update users set name = '{}' where id = 1", who));
    EXPECT_EQ(shown(names.get(1)), named(who));
  }
}

TEST_F(Mysql, ADeleteFromAVersionedTableIsOne) {
  if (!is_mariadb()) GTEST_SKIP();
  execute(
      "alter table users add system versioning; create table orders (id int primary key, who int "
      "references users (id) on delete cascade); insert into orders values (1, 1), (2, 2)");
  const auto orders = open({.key = "{id}", .table = "orders"});
  const auto names = warm_names();
  for (const int id : {1, 2}) {
    EXPECT_TRUE(orders.get(id).has_value() && names.get(id).has_value());
    commit(fmt::format("delete from users where id = {}", id));
    EXPECT_EQ(shown(names.get(id)) + shown(orders.get(id)), "absentabsent");
  }
}

TEST_F(Mysql, OddTypesAreServedOrRefused) {
  execute(
      "create table odd (b bit(8) primary key, y year unique, f float, j text); insert into odd "
      "values (65, 0, 0.99, '[1]');"
      "create table part (id int primary key) engine = myisam; create table merged (id int primary "
      "key) engine = merge union = (part)");
  EXPECT_THAT(refusal({.key = "{f}", .table = "odd"}), HasSubstr("FLOAT"));
  EXPECT_THAT(refusal({.key = "{id}", .table = "merged"}), HasSubstr("kept elsewhere"));
  const auto by_bits = open({.key = "{b}", .table = "odd", .columns = {"j"}});
  EXPECT_EQ(shown(by_bits.get(65)), R"({"j":"[1]"})");
  EXPECT_EQ(shown(open({.key = "{y:int}",
                        .query = "select max(b) as b from odd where y = :y",
                        .depends_on = {{"odd", {}}}})
                      .get(0)),
            R"({"b":65})");
  commit("alter table odd modify j json");
  EXPECT_EQ(shown(by_bits.get(65)), R"({"j":[1]})");
  commit("update odd set j = '2'");
  EXPECT_EQ(shown(by_bits.get(65)), R"({"j":2})");
  if (!app.value("select version()").starts_with("9.")) return;
  execute(
      "create table points (id int primary key, v vector(1)); insert into points values (1, "
      "string_to_vector('[1]'))");
  EXPECT_EQ(shown(open({.key = "{id}", .table = "points"}).get(1)), R"({"id":1,"v":"AACAPw=="})");
}

TEST_F(Mysql, PartialJsonUpdatesAndTaggedGtidsAreRead) {
  if (is_mariadb()) GTEST_SKIP();
  execute(
      R"(create table docs (a json, b json, id int primary key, index ((id + 1))); insert into docs values (null, '{"v": 1, "padding": "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}', 1), (null, null, 2))");
  const auto docs = open({.key = "{id}", .table = "docs"});
  settle();
  EXPECT_EQ(docs.get_many({1, 2}).size(), 2U);
  commit(
      "set binlog_row_value_options = partial_json; set gtid_next = 'AUTOMATIC:Batch_7'; update "
      "docs set b = json_set(b, '$.v', 2) where id = 1");
  EXPECT_THAT(shown(docs.get(1)), HasSubstr(R"("v": 2)"));
  EXPECT_TRUE(is_cached(docs, 2));
}

}  // namespace
}  // namespace levee::test
