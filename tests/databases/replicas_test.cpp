#include "databases/fixture.hpp"

namespace levee::test {
namespace {

struct OwnPrimary {
  DatabaseServer primary{installation()};
};

class Replicas : public OwnPrimary, public UsersTest {
 protected:
  Replicas() : UsersTest(primary) {}

  void pause_replica(bool pauses) {
    SqlClient client = replica.client();
    if (!is_postgres()) {
      client.execute(fmt::format("{} replica sql_thread", pauses ? "stop" : "start"));
      return;
    }
    client.execute(pauses ? "select pg_wal_replay_pause()" : "select pg_wal_replay_resume()");
    ASSERT_TRUE(await([&] {
      return (client.value("select pg_get_wal_replay_pause_state()") == "paused") == pauses;
    }));
  }

  DatabaseServer replica{installation(), {}, &primary};
};

TEST_F(Replicas, TheyTakeLoadsOnlyWhileTheyHaveEveryCommit) {
  Relay link(replica.port());
  source.replicas = {replica.url(credentials, name, link.port())};
  source.timeout = 2s;
  const auto cache = open({.key = "{id:int}",
                           .query = fmt::format("select name, {} as port from users where id = :id",
                                                either("inet_server_port()", "@@port")),
                           .depends_on = {{"users", {{{"id", "id"}}}}}});
  const auto reload = [&] {
    cache.invalidate(1);
    return shown(cache.get(1));
  };
  const auto from = [](const DatabaseServer& which, const std::string& who) {
    return fmt::format(R"({{"name":"{}","port":{}}})", who, which.port());
  };
  ASSERT_TRUE(await([&] { return reload() == from(replica, "Ann"); }));

  if (is_postgres()) execute("set synchronous_commit = off");
  for (int round = 0; round < 20; ++round) {
    execute(fmt::format("update users set name = 'v{}'", round));
    ASSERT_THAT(reload(), HasSubstr(fmt::format("\"v{}\"", round)));
  }
  ASSERT_TRUE(await([&] { return reload() == from(replica, "v19"); }));

  // What an open transaction has written is not flushed, and need not be.
  SqlClient writer = primary.client(name);
  execute(either("set synchronous_commit = on", "do 0"));
  // A replica is given 50 ms to catch up, which a busy machine can miss now and then.
  int rounds_from_replica = 0;
  for (int round = 0; round < 20 && rounds_from_replica < 3; ++round) {
    ASSERT_TRUE(await([&] { return reload() == from(replica, "v19"); }));

    execute("update users set visits = visits + 1 where id = 2");
    writer.execute("begin; update users set visits = 1 where id = 3");
    rounds_from_replica = reload() == from(replica, "v19") ? rounds_from_replica + 1 : 0;
    writer.execute("commit");
  }
  EXPECT_EQ(rounds_from_replica, 3);

  pause_replica(true);
  commit("update users set name = 'Amy'");
  EXPECT_EQ(shown(cache.get(1)), from(primary, "Amy"));
  pause_replica(false);
  for (const auto fault : {Relay::Mode::frozen, Relay::Mode::down}) {
    ASSERT_TRUE(await([&] { return reload() == from(replica, "Amy"); }));
    link.mode = fault;
    EXPECT_EQ(reload(), from(primary, "Amy"));
    link.mode = Relay::Mode::open;
  }

  // The two the wrong way round.
  Node swapped({.sources = {{"db", {.url = replica.url(credentials, name), .follow = false}}}});
  if (installation().flavor != Flavor::mysql) {
    EXPECT_THAT(
        [&] {
          Node({.sources = {{"db", {.url = replica.url(credentials, name), .follow = true}}},
                .caches = {{"c", {.key = "{id}", .source = "db", .table = "users"}}}});
        },
        testing::ThrowsMessage<OptionError>(
            HasSubstr(either("is a standby", "log_slave_updates"))));
  }
  EXPECT_TRUE(swapped.cache<int>("c", {.key = "{id}", .source = "db", .table = "users"})
                  .get(1)
                  .has_value());
}

}  // namespace
}  // namespace levee::test
