#include "databases/fixture.hpp"
#include "source/trip.hpp"

namespace levee::test {
namespace {

class Postgres : public UsersTest {
 protected:
  void SetUp() override {
    if (!is_postgres()) GTEST_SKIP();
    UsersTest::SetUp();
  }

  std::string slots() {
    return app.value(
        "select count(*) from pg_replication_slots where database = current_database()");
  }

  void set(const std::string& setting, const std::string& value) {
    execute(fmt::format("alter system set {} = '{}'", setting, value));
    execute("select pg_reload_conf()");
    ASSERT_TRUE(await([&] { return server.client().value("show " + setting) == value; }));
  }
};

TEST_F(Postgres, TheSlotKeepsUpWithAnotherDatabaseAndIsNotLeftBehind) {
  const auto names = warm_names();
  server.client().execute("create table if not exists busy as select generate_series(1, 100000)");
  const std::string end = app.value("select pg_current_wal_flush_lsn()");
  EXPECT_TRUE(await([&] {
    return app.value(fmt::format("select confirmed_flush_lsn >= '{}' from pg_replication_slots "
                                 "where database = current_database()",
                                 end)) == "t";
  }));
  EXPECT_TRUE(is_cached(names, 1));
  close_node();
  EXPECT_TRUE(await([&] { return slots() == "0"; }));
}

TEST_F(Postgres, NoHeartbeatPassesACommitThatIsNotFlushedYet) {
  const auto names = warm_names();
  execute("set synchronous_commit = off");
  for (const char* who : {"A", "B", "C"}) {
    commit(fmt::format("update users set name = '{}' where id = 1", who));
    EXPECT_EQ(shown(names.get(1)), named(who));
  }
}

TEST_F(Postgres, NorOneThatAStalledWriterCannotFlush) {
  const auto names = warm_names();
  const pid_t writer =
      std::stoi(app.value("select pid from pg_stat_activity where backend_type = 'walwriter'"));
  kill(writer, SIGSTOP);
  execute("set synchronous_commit = off; update users set name = 'Amy'");
  clock->advance(1ms);
  // Twice the server's bound on such a delay.
  for (const auto late = levee::source::after(1200ms); !late() && node().status()[0].lag != 0ms;)
    std::this_thread::sleep_for(5ms);
  clock->advance(staleness);
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  kill(writer, SIGCONT);
}

TEST_F(Postgres, AViewsOwnErrorIsNotAbsence) {
  execute(
      R"(create table raw (id int, body text); insert into raw values (1, '{"price": $5}'), (2, '[ $1'); create view parsed as select id, body::jsonb from raw)");
  source.follow = false;
  for (const auto& result : open({.key = "{id}", .table = "parsed"}).get_many({1, 2}))
    EXPECT_TRUE(result.failed());
}

TEST_F(Postgres, FullIdentityIsNotAskedForWhereItWouldBreakUpdates) {
  execute("create publication warehouse for table users (id, visits)");
  EXPECT_THAT(refusal({.key = "{visits}", .table = "users"}),
              AllOf(HasSubstr("USING INDEX"), Not(HasSubstr("run:"))));
}

TEST_F(Postgres, ALockOnOneTableLeavesTheOthersFollowed) {
  create("create table other (id int primary key)");
  const auto names = warm_names();
  SqlClient migration = server.client(name);
  migration.execute("begin; lock table other");
  commit("alter table users add note text");
  EXPECT_EQ(trouble(), "");
}

TEST_F(Postgres, ItNeverStaysASynchronousStandby) {
  const auto names = warm_names();
  set("synchronous_standby_names", "*");
  EXPECT_THAT(refusal({.key = "{id}", .table = "users"}), HasSubstr("synchronous_standby_names"));
  EXPECT_TRUE(await([&] { return slots() == "0" && !trouble().empty(); }));
  EXPECT_THAT(trouble(), HasSubstr("synchronous_standby_names"));
  set("synchronous_standby_names", "");
  settle();
}

TEST_F(Postgres, ATableThatLeavesThePublicationGetsNoProofs) {
  create("create table other (id int primary key)");
  const auto others = open({.key = "{id}", .table = "other"});
  const auto names = warm_names();
  EXPECT_TRUE(others.get(1).absent());
  commit("alter publication levee drop table users");
  EXPECT_THAT(trouble(), HasSubstr("ALTER PUBLICATION levee ADD TABLE public.users;"));
  EXPECT_EQ(shown(names.get(1)), named("Ann"));
  execute("update users set name = 'Amy'");
  for (int round = 0; round < 3; ++round) settle();
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  EXPECT_TRUE(is_cached(others, 1));

  commit("alter publication levee add table users");
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  execute(
      "begin; alter publication levee drop table users; commit; update users set name = 'Ada'; "
      "commit; alter publication levee add table users");
  settle();
  EXPECT_EQ(shown(names.get(1)), named("Ada"));
}

TEST_F(Postgres, AKeyThatIsStoredOutOfLineIsStillKnown) {
  create(
      "create table docs (id int primary key, title text, v int); alter table docs alter title set "
      "storage external, replica identity full;"
      "insert into docs values (1, repeat('t', 5000), 1), (2, 'other', 1)");
  const auto docs = open<std::string>({.key = "{title}", .table = "docs", .columns = {"v"}});
  settle();
  const std::string title(5000, 't');
  EXPECT_TRUE(docs.get(title).has_value() && docs.get("other").has_value());
  commit("update docs set v = 2 where id = 1");
  EXPECT_EQ(shown(docs.get(title)), R"({"v":2})");
  EXPECT_TRUE(is_cached(docs, "other"));
}

TEST_F(Postgres, WhatCannotBeFollowedIsRefusedWithTheReason) {
  execute(
      "create unlogged table quick (id int primary key); create materialized view snapshot as "
      "select * from users");
  EXPECT_THAT(refusal({.key = "{id}", .table = "quick"}), HasSubstr("is unlogged"));
  EXPECT_THAT(refusal({.key = "{id}", .table = "snapshot"}), HasSubstr("is a materialized view"));
  EXPECT_THAT(refusal({.key = "{visits}", .table = "users"}),
              HasSubstr("ALTER TABLE public.users REPLICA IDENTITY FULL;"));
  execute("alter publication levee set table users where (id > 1)");
  EXPECT_THAT(refusal({.key = "{id}", .table = "users"}), HasSubstr("only some rows or columns"));
  execute(
      "alter publication levee set table users; alter publication levee set (publish = 'insert')");
  EXPECT_THAT(refusal({.key = "{id}", .table = "users"}),
              HasSubstr("leaves out some kinds of change"));
}

TEST_F(Postgres, ColumnsReadUnseenCountAsUsed) {
  identify_fully({"users"});
  execute(
      "create function visits_of(who int) returns int stable language sql as 'select visits from "
      "users where id = who'");
  std::vector<Cache<std::int64_t, std::string>> caches;
  for (const char* value : {"to_json(u)", "visits_of(:id)", "u.to_json"}) {
    caches.push_back(
        open({.key = "{id:int}",
              .query = fmt::format("select {} as v from users u where u.id = :id", value),
              .depends_on = {{"users", {{{"id", "id"}}}}}}));
  }
  settle();
  for (const auto& cache : caches) EXPECT_THAT(shown(cache.get(1)), HasSubstr(":0"));
  commit("update users set visits = 77");
  for (const auto& cache : caches) EXPECT_THAT(shown(cache.get(1)), HasSubstr(":77"));
}

TEST_F(Postgres, ARenamedLabelAndANewPolicyShow) {
  create(
      "create type mood as enum ('sad'); create table moods (id int primary key, m mood); insert "
      "into moods values (1, 'sad')");
  const auto moods = open({.key = "{id}", .table = "moods", .columns = {"m"}});
  settle();
  EXPECT_EQ(shown(moods.get(1)), R"({"m":"sad"})");
  commit("alter type mood rename value 'sad' to 'blue'");
  EXPECT_EQ(shown(moods.get(1)), R"({"m":"blue"})");
  commit(
      "alter table moods enable row level security; create policy broken on moods using "
      "(current_user::text::int = 1)");
  EXPECT_THAT(shown(moods.get(1)), StartsWith("failed: invalid input"));
}

TEST_F(Postgres, TablesOfOtherSchemasAndTheirHeirsAreFollowed) {
  execute(
      "create schema sales; grant usage on schema sales to reader; create table sales.items (id "
      "int primary key, v int);"
      "create table sales.old_items (primary key (id)) inherits (sales.items); alter publication "
      "levee add table sales.items;"
      "insert into sales.old_items values (1, 1)");
  const auto items = open({.key = "{id}", .table = "sales.items", .columns = {"v"}});
  settle();
  EXPECT_EQ(shown(items.get(1)), R"({"v":1})");
  commit("update sales.old_items set v = 2");
  EXPECT_EQ(shown(items.get(1)), R"({"v":2})");
}

}  // namespace
}  // namespace levee::test
