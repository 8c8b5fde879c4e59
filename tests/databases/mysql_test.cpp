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
  EXPECT_FALSE(results[1].has_value());
  commit("update words set v = 2 where word = 'für'");
  EXPECT_EQ(shown(words.get("für")), R"({"v":2})");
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
