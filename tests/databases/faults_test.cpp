#include <future>

#include "databases/fixture.hpp"
#include "support/async.hpp"

namespace levee::test {
namespace {

class Faults : public UsersTest {
 protected:
  /// Commits are logged, and then wait for a replica that does not exist.
  void hold_commits(bool holds) {
    if (is_postgres()) {
      execute(
          fmt::format("alter system set synchronous_standby_names = '{}'", holds ? "ghost" : ""));
      execute("select pg_reload_conf()");
      EXPECT_TRUE(await([&] {
        return server.client().value("show synchronous_standby_names").empty() != holds;
      }));
    } else if (is_mariadb()) {
      execute(
          fmt::format("set global rpl_semi_sync_master_wait_point = after_sync, "
                      "rpl_semi_sync_master_timeout = 600000, rpl_semi_sync_master_enabled = {}",
                      holds));
    } else {
      if (holds && execute("show variables like 'rpl_semi_sync_source_enabled'").empty())
        execute("install plugin rpl_semi_sync_source soname 'semisync_source.so'");
      execute(fmt::format(
          "set global rpl_semi_sync_source_timeout = 600000, rpl_semi_sync_source_enabled = {}",
          holds));
    }
  }

  std::future<void> held_commit(const std::string& sql) {
    auto done = std::async(std::launch::async, [this, sql] { server.client(name).execute(sql); });
    EXPECT_TRUE(await([&] {
      return !execute(either("select 1 from pg_stat_activity where wait_event = 'SyncRep'",
                             "select 1 from information_schema.processlist where state like "
                             "'Waiting for semi-sync%'"))
                  .empty();
    }));
    return done;
  }
};

TEST_F(Faults, ACommitThatIsLoggedButNotYetVisibleIsInvalidatedOnceItIs) {
  const auto names = warm_names();
  hold_commits(true);
  settle();
  auto done = held_commit("update users set name = 'Amy' where id = 1");
  for (int round = 0; round < 3; ++round) settle();
  names.invalidate(1);
  EXPECT_EQ(shown(names.get(1)), named("Ann"));
  settle();
  EXPECT_TRUE(is_cached(names, 1));
  hold_commits(false);
  done.get();
  settle();
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
}

TEST_F(Faults, SoIsOneThatWasLoggedBeforeTheFeedBegan) {
  if (is_postgres()) GTEST_SKIP() << "a slot waits for such a commit";
  hold_commits(true);
  auto done = held_commit("update users set name = 'Amy' where id = 1");
  const auto names = warm_names();
  EXPECT_EQ(shown(names.get(1)), named("Ann"));
  hold_commits(false);
  done.get();
  settle();
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
}

TEST_F(Faults, WhileTheFeedHaltsReadsGoToTheDatabaseAndTheStatusSaysWhy) {
  Relay& link = use_relay();
  const auto names = warm_names();
  link.mode = Relay::Mode::holds_streams;
  execute("update users set name = 'Amy' where id = 1");
  clock->advance(staleness + 1ms);
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  EXPECT_THAT(trouble(), HasSubstr("behind"));
  EXPECT_FALSE(is_cached(names, 2));

  link.mode = Relay::Mode::open;
  for (int round = 0; round < 4; ++round) settle();
  EXPECT_TRUE(is_cached(names, 2));
  EXPECT_EQ(trouble(), "");
}

TEST_F(Faults, ColumnsThatMoveWhileTheFeedLagsMisleadNothing) {
  create(
      "create table t (a int, b int, id int primary key, v int); insert into t values (7, 8, 1, "
      "0), (9, 9, 2, 0)");
  Relay& link = use_relay();
  const auto cache = open({.key = "{id}", .table = "t", .columns = {"v"}});
  settle();
  EXPECT_EQ(cache.get_many({1, 2}).size(), 2U);
  link.mode = Relay::Mode::holds_streams;
  execute(
      "update t set v = 1 where id = 1; alter table t drop a; update t set v = 2 where id = 2; "
      "alter table t drop b");
  execute("alter table t add c varchar(9) default 'x'" + either("", " first") +
          "; update t set v = 3 where id = 1");
  link.mode = Relay::Mode::open;
  settle();
  EXPECT_EQ(shown(cache.get(1)) + shown(cache.get(2)), R"({"v":3}{"v":2})");
  commit("update t set v = 4 where id = 1");
  EXPECT_EQ(shown(cache.get(1)), R"({"v":4})");
  EXPECT_TRUE(is_cached(cache, 2));
}

TEST_F(Faults, ChangesMissedInABreakAndPurgedSinceClearTheCachesWithAnAlert) {
  Relay& link = use_relay();
  std::mutex mutex;
  std::vector<std::string> alerts;
  Node own(
      {.sources = {{"db", source}}, .clock = clock, .on_status = [&](const SourceStatus& status) {
         const std::lock_guard lock(mutex);
         alerts.push_back(status.trouble);
       }});
  const auto last_alert = [&] {
    const std::lock_guard lock(mutex);
    return alerts.empty() ? std::nullopt : std::optional(alerts.back());
  };
  const auto names = own.cache<int>(
      "names", {.key = "{id}", .source = "db", .table = "users", .columns = {"name"}});
  EXPECT_EQ(shown(names.get(1)), named("Ann"));
  link.mode = Relay::Mode::down;
  ASSERT_TRUE(await([&] { return !last_alert().value_or("").empty(); }));
  execute("update users set name = 'Amy' where id = 1");
  if (!is_postgres()) execute("flush binary logs; purge binary logs before now() + interval 1 day");
  link.mode = Relay::Mode::open;
  ASSERT_TRUE(await([&] { return last_alert() == ""; }));
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
}

TEST_F(Faults, ARestartedDatabaseIsReadAndFollowedAgain) {
  const auto names = warm_names();
  server.crash();
  clock->advance(staleness);
  EXPECT_THAT(shown(names.get(1)), StartsWith("failed"));
  server.start();
  app = server.client(name);
  commit("update users set name = 'Amy' where id = 1");
  EXPECT_EQ(shown(names.get(1)) + shown(names.get(2)), named("Amy") + named("Bob"));
  commit("update users set name = 'Ada' where id = 1");
  EXPECT_EQ(shown(names.get(1)), named("Ada"));
  EXPECT_TRUE(is_cached(names, 2));
}

TEST_F(Faults, ANodeStartsWhileItsDatabaseIsDownAndFollowsItLater) {
  Relay& link = use_relay();
  link.mode = Relay::Mode::down;
  const auto names = open<std::string>({.key = "{id}", .table = "users", .columns = {"name"}});
  EXPECT_THAT(trouble(), HasSubstr("cannot reach 127.0.0.1"));
  EXPECT_THAT(shown(names.get("1")), StartsWith("failed"));
  link.mode = Relay::Mode::open;
  ASSERT_TRUE(await([&] { return trouble().empty(); }));
  settle();
  EXPECT_EQ(shown(names.get("1")) + shown(names.get("01")) + shown(names.get("1x")),
            named("Ann") + named("Ann") + "absent");
  EXPECT_TRUE(is_cached(names, "1"));
  commit("update users set name = 'Amy' where id = 1");
  EXPECT_EQ(shown(names.get("1")) + shown(names.get("01")), named("Amy") + named("Amy"));
}

TEST_F(Faults, AFrozenDatabaseHoldsNeitherReadersNorShutdown) {
  Relay& link = use_relay();
  const auto names = warm_names();
  link.mode = Relay::Mode::frozen;
  auto lone = std::async(std::launch::async, [&] { return shown(names.get(9)); });
  ASSERT_TRUE(await([&] { return names.stats().loads == 4; }));
  clock->advance(1min);
  EXPECT_THAT(lone.get(), HasSubstr("timeout"));
  auto stuck = start(names.get_async(8));
  close_node();
  EXPECT_TRUE(stuck.get().failed());
}

TEST_F(Faults, AnIdleConnectionThatTheServerClosedCostsNoError) {
  source.follow = false;
  const auto names = open({.key = "{id}", .table = "users", .columns = {"name"}});
  for (const auto& row : execute(either("select pid from pg_stat_activity where usename = 'reader'",
                                        "select id from information_schema.processlist where user "
                                        "= 'reader' and db = database()"))) {
    execute(fmt::format(fmt::runtime(either("select pg_terminate_backend({}, 9000)", "kill {}")),
                        row[0]));
  }
  EXPECT_EQ(shown(names.get(1)), named("Ann"));
}

}  // namespace
}  // namespace levee::test
