#include <thread>

#include "admin/fixture.hpp"
#include "support/database_server.hpp"
#include "support/http_server.hpp"

namespace levee::test {
namespace {

using Reloading = ShopTest;

TEST_F(Reloading, KeepsWhatIsUnchangedAndWarmsWhatHasChanged) {
  Served node(source() + cache("user") + cache("team"), clock);
  App app = node.connect();
  app("MGET user:1 team:1");
  node.reload(source("max_concurrency = 32\nmax_rate = 1000") + cache("user") +
              cache("team", "columns = ['name']") + "[[hot]]\nkey = 'a'\nthreshold = 1");
  EXPECT_THAT(app("LEVEE.GET user:1"), HasSubstr("tier,local"));
  wait_until("it be warm",
             [&] { return node.console.explain("team:1")["value"] == R"({"name":"u1"})"; });
  EXPECT_EQ(node.console.metric(R"(queries_total{cache="user")"), 1);
  EXPECT_EQ(node.console.metric("source_concurrency"), 32);
  EXPECT_THAT(app("LEVEE.HOTKEYS RULES"), HasSubstr("key,a"));

  app("GET team:2");
  node.reload(source() + cache("user"));
  EXPECT_THAT(app("GET team:2"), HasSubstr("matches no cache"));
  EXPECT_EQ(node.console.get("status")["caches"].size(), 1);
  EXPECT_EQ(app("LEVEE.HOTKEYS RULES"), "[]");
}

TEST_F(Reloading, AShadowHandsOnItsKeysAndNoDescriptorIsLeftBehind) {
  const auto descriptors = [&] {
    return std::ranges::count_if(
        std::filesystem::directory_iterator("/proc/self/fd"), [&](const auto& link) {
          std::error_code closed;
          return std::filesystem::read_symlink(link, closed).string().ends_with("shop.db-wal");
        });
  };
  Served node(source() + cache("user", "shadow = true"), clock);
  node.connect()("GET user:1");
  for (int round = 0; round < 10; ++round) {
    node.reload(source(fmt::format("timeout = '{}s'", 50 + round)) + cache("user"));
    wait_until("it be warm",
               [&] { return node.console.explain("user:1")["local"]["state"] == "value"; });
  }
  EXPECT_LT(descriptors(), 6);
}

TEST_F(Reloading, ABadConfigurationChangesNothing) {
  const std::string good = source() + cache("user", "memory = '150MB'");
  Served node(good, clock);
  App app = node.connect();
  app("GET user:1");
  for (const std::string& bad :
       {source("timeout = '1s'") + cache("user") + cache("missing"),
        source("max_concurrency = 1") + cache("user", "columns = ['x']"),
        good + cache("team", "memory = '150MB'"), good + cache("team", "warm = 'select 1, 2'"),
        good + "[[hot]]\nkey = 'a'", "password = 'p'\ntls_cert = 'none'" + good,
        "[source.db]\nurl = 'sqlite:/none/none'" + cache("user")}) {
    EXPECT_THROW(node.reload(bad), OptionError) << bad;
    EXPECT_THAT(app("LEVEE.GET user:1"), HasSubstr("tier,local")) << bad;
    Json status = node.console.get("status");
    EXPECT_EQ(status["caches"].size() + status["sources"].size(), 2) << bad;
    EXPECT_EQ(status["sources"][0]["concurrency"], 16) << bad;
  }
  database.execute("update users set name = 'new'");
  wait_until("it still follow", [&] { return app("GET user:1").find("new") != std::string::npos; });
  node.reload(source() + cache("user", "memory = '160MB'"));
}

TEST_F(Reloading, NoReadFailsOrIsStaleMeanwhile) {
  std::atomic<int> stored{1};
  // Nothing follows it, so only the invalidations keep reads fresh.
  HttpServer service([&](const auto&) { return http_response(200, std::to_string(stored)); });
  const auto settings = [&](int round) {
    return fmt::format(
        "[source.web]\nurl = '{}'\ntimeout = '{}s'\n[cache.user{}]\nkey = 'user:{{id}}'\nsource = "
        "'web'\n"
        "path = '/{{id}}'\nttl = '{}m'\nwarm = ['user:1']",
        service.url(), 50 + round / 5, round / 2, 1 + round);
  };
  Served node(settings(0));
  std::atomic<bool> is_over{false};
  std::atomic<int> committed{1};
  const std::jthread writer(
      [&, app = std::make_shared<App>(
              net::Address{"127.0.0.1", static_cast<std::uint16_t>(std::stoi(node.port()))})] {
        for (int version = 2; !is_over; committed = version++) {
          stored = version;
          ASSERT_EQ(version % 2 == 0
                        ? (*app)("DEL user:1")
                        : node.console.post("invalidate", R"({"keys":["user:1"]})")["keys"].dump(),
                    "1");
        }
      });
  const std::jthread reloader([&] {
    for (int round = 1; round <= 100; ++round) node.reload(settings(round));
    is_over = true;
  });
  for (App app = node.connect(); !is_over;) {
    const int least = committed;
    for (const std::string& reply : app.pipeline(Words(5, "GET user:1")))
      ASSERT_GE(std::stoi(reply), least);
  }
}

TEST_F(Reloading, CachesWithNoSourceComeAndGo) {
  const RedisServer redis;
  const std::string shared = fmt::format("[shared]\nurl = '{}'\ntimeout = '5s'\n", redis.url());
  const auto aside = [](const char* name) {
    return fmt::format("[cache.{0}]\nkey = '{0}:{{id}}'\n", name);
  };
  Served node(shared + aside("a") + aside("user"));
  App app = node.connect();
  app("MSET a:1 x b:1 y user:1 z");
  node.reload(shared + aside("a") + aside("b") + source() + cache("user"));
  EXPECT_THAT(app.pipeline({"LEVEE.CLEAR a", "LEVEE.CLEAR b", "GET user:1", "KEYS *"}),
              ElementsAre("OK", "OK", HasSubstr("u1"), "[user:1]"));
  EXPECT_THROW(node.reload(shared + aside("a") + "[cache.c]\nkey = 'a:{x}'"), OptionError);
  node.reload(shared + aside("b"));
  EXPECT_THAT(app.pipeline({"LEVEE.CLEAR a", "GET user:1"}),
              ElementsAre(StartsWith("-ERR no cache"), "z"));
}

TEST_F(Reloading, AFollowedGroupStaysFreshAndLetsGoOfTheOldSource) {
  const DatabaseServer postgres(Installation("postgres"));
  postgres.client().execute("create database shop");
  SqlClient sql = postgres.client("shop");
  sql.execute(R"(
    create table users (id int primary key, v int); insert into users values (1, 0), (2, 0);
    create table teams (id int primary key, v int); insert into teams values (1, 0);
    create publication levee for table users, teams;
    create role one login replication password 'p'; create role two login replication password 'p';
    grant select on users, teams to one, two)");
  const RedisServer redis;
  const auto as = [&](const char* login) {
    return fmt::format(
        "[shared]\nurl = '{}'\ntimeout = '5s'\n[source.db]\nurl = '{}'\nfollow = true\n",
        redis.url(), postgres.url(login, "shop"));
  };
  const std::string user = cache("user", "max_staleness = '2s'");
  Served node(as("one:p") + user + cache("team"));
  App app = node.connect();
  int version = 0;
  const auto see_a_commit = [&](const std::string& name) {
    wait_until("a commit invalidate a key", [&] {
      app(fmt::format("GET {}:1", name));
      sql.execute(fmt::format("update {}s set v = {} where id = 1", name, ++version));
      await_reply(app, fmt::format("GET {}:1", name), fmt::format(R"({{"id":1,"v":{}}})", version));
      return node.console.explain(name + ":1")["invalidated"]["cause"] == "commit";
    });
  };
  see_a_commit("user");
  app("GET user:2");

  node.reload(as("one:p") + user + cache("team", "ttl = '1h'"));
  see_a_commit("team");
  node.reload(as("one:p") + user);
  sql.execute("drop table teams");
  see_a_commit("user");
  EXPECT_EQ(node.console.explain("user:2")["local"]["state"], "value");
  wait_until("all be well", [&] { return node.console.get("status")["level"] == "healthy"; });

  const auto alone = [&](const char* ttl) {
    return fmt::format("[source.db]\nurl = '{}'\nfollow = true\n", postgres.url("two:p", "shop")) +
           cache("user", ttl);
  };
  Served lone(alone("ttl = '1h'"));
  lone.connect()("GET user:2");
  lone.reload(alone("ttl = '2h'"));
  wait_until("it inherit the key",
             [&] { return lone.console.explain("user:2")["local"]["state"] == "value"; });

  EXPECT_THROW(node.reload(as("two:wrong") + user), OptionError);
  node.reload(as("two:p") + user);
  see_a_commit("user");
  wait_until("the old connections close", [&] {
    return sql.value("select count(*) from pg_stat_activity where usename = 'one'") == "0";
  });
}

}  // namespace
}  // namespace levee::test
