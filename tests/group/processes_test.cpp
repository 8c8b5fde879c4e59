#include <random>

#include "cli/program.hpp"
#include "group/fixture.hpp"
#include "server/client.hpp"
#include "support/database_server.hpp"
#include "support/ledger.hpp"
#include "support/relay.hpp"

namespace levee::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

/// `levee serve` processes over one PostgreSQL. The cache `told` is invalidated by its writers, and
/// `followed` by the database's feed.
class Processes : public testing::Test {
 protected:
  static constexpr int keys = 20;
  static constexpr Ledger::Time staleness = 500'000;

  Processes() {
    static int databases = 0;
    name_ = fmt::format("group{}", ++databases);
    server().client().execute("create database " + name_);
    database().execute(fmt::format(
        "create role {0} login replication password 's3cr3t';"
        "create table told (id int primary key, version int default 0);"
        "insert into told (id) select generate_series(0, {1});"
        "create table followed (like told including all); insert into followed table told;"
        "grant select on told, followed to {0}; create publication levee for table followed",
        name_, keys));
  }

  static DatabaseServer& server() {
    static const Installation postgres("postgres");
    static DatabaseServer shared(postgres);
    return shared;
  }
  SqlClient database() { return server().client(name_); }

  std::filesystem::path configure(const std::string& url) {
    return folder_.write(fmt::format("{}.toml", nodes.size()),
                         fmt::format(R"(
      [server]
      listen = "127.0.0.1:0"
      threads = 1
      [shared]
      url = "{0}"
      [source.plain]
      url = "{1}"
      follow = false
      [source.fed]
      url = "{1}"
      follow = true
      [cache.told]
      key = "told:{{id}}"
      source = "plain"
      table = "told"
      columns = ["version"]
      tags = ["row:{{id}}"]
      max_staleness = "500ms"
      [cache.followed]
      key = "followed:{{id}}"
      source = "fed"
      table = "followed"
      columns = ["version"]
      max_staleness = "500ms"
    )",
                                     url, server().url(name_ + ":s3cr3t", name_)));
  }

  void serve(const std::string& url) {
    nodes.push_back(std::make_unique<RunningNode>(Words{LEVEE_PROGRAM, "serve", configure(url)}));
  }

  void serve_three(const std::string& url) {
    while (nodes.size() < 3) serve(url);
  }

  Client connect(std::size_t node) {
    return Client(net::Address{.host = "127.0.0.1",
                               .port = static_cast<std::uint16_t>(std::stoi(nodes[node]->port))});
  }

  static Ledger::Time now() { return std::chrono::steady_clock::now().time_since_epoch() / 1us; }

  /// Readers and writers on every node run through `faults`, and every read is checked.
  void check_reads_through(const std::function<void()>& faults) {
    std::deque<std::jthread> threads;
    for (int node = 0; node < 3; ++node) {
      threads.emplace_back([this, node](const std::stop_token& stop) { work(node, stop); });
    }
    await_recovery();
    faults();
    await_recovery();
  }

  /// Lasts for twice max_staleness, so that a stale value would be seen.
  void hold() {
    const Ledger::Time end = now() + 2 * staleness;
    const int reads = reads_;
    wait_until("reads go on", [&] { return now() > end && reads_ > reads + 100; });
  }

  void await_recovery() {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      Client client = connect(node);
      const long hits = client.info("shared_hits");
      wait_until("shared hits", [&] { return client.info("shared_hits") > hits + 5; });
    }
    hold();
  }

  std::vector<std::unique_ptr<RunningNode>> nodes;

 private:
  void work(int node, const std::stop_token& stop) {
    std::mt19937 random(node);
    Client client = connect(node);
    SqlClient app = database();
    for (int step = 0; !stop.stop_requested(); ++step) {
      const bool is_followed = random() % 2 == 0;
      const char* const table = is_followed ? "followed" : "told";
      // Low keys change often, and high ones stay cached for long.
      const auto id = step % 20 == 0 ? random() % (1 + random() % keys) : random() % keys;
      const std::string key = fmt::format("{}:{}", table, id);
      if (step % 20 != 0) {
        read(client, node, key);
        continue;
      }
      const bool is_fenced = !is_followed && random() % 3 == 0;
      if (is_fenced && !client.call({"LEVEE.FENCE", key}).starts_with('$')) continue;
      const std::int64_t version = std::stoll(app.value(fmt::format(
          "update {} set version = version + 1 where id = {} returning version", table, id)));
      if (is_followed) {
        ledger_.promise(key, version, Ledger::every_node, now() + staleness);
        continue;
      }
      const bool is_by_tag = !is_fenced && random() % 2 == 0;
      const std::string reply = client.call(
          is_by_tag ? Words{"LEVEE.DELTAG", fmt::format("row:{}", id)} : Words{"DEL", key});
      ledger_.promise(key, version, node, now());
      if (reply.starts_with(':')) {
        ledger_.acknowledge(key, version, node, now(), staleness);
      } else {
        EXPECT_THAT(reply, StartsWith("-PENDING"));
      }
    }
  }

  void read(Client& client, int node, const std::string& key) {
    const Ledger::Time start = now();
    const std::string reply = client.call({"GET", key});
    ASSERT_THAT(reply, HasSubstr(R"({"version":)"));
    EXPECT_EQ(ledger_.check(key, std::stoll(reply.substr(reply.find(':') + 1)), node, start),
              std::nullopt);
    ++reads_;
  }

  std::string name_;
  TempDir folder_;
  Ledger ledger_;
  std::atomic<int> reads_{0};
};

TEST_F(Processes, NoReadIsStaleWhileRedisIsKilledFrozenRolledBackOrFull) {
  RedisServer redis;
  serve_three(redis.url());
  check_reads_through([&] {
    redis.kill();
    hold();
    redis.start();
    await_recovery();

    redis.save_snapshot();
    redis.freeze();
    hold();
    redis.thaw();
    await_recovery();

    redis.restart();
    await_recovery();

    for (const char* policy : {"noeviction", "allkeys-random"}) {
      redis.must({"CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", "1"});
      hold();
      redis.must({"CONFIG", "SET", "maxmemory", "0"});
    }
  });
}

TEST_F(Processes, NoReadIsStaleWhileOneNodeIsCutOff) {
  const RedisServer redis;
  Relay relay(redis.port());
  // Being the first, it is also the one that follows the database.
  serve(fmt::format("redis://127.0.0.1:{}", relay.port()));
  serve_three(redis.url());
  check_reads_through([&] {
    for (const auto mode : {Relay::Mode::frozen, Relay::Mode::down}) {
      relay.mode = mode;
      hold();
      hold();
      relay.mode = Relay::Mode::open;
      await_recovery();
    }
  });
}

TEST_F(Processes, NoReadIsStaleThroughASentinelFailover) {
  SentinelGroup group;
  serve_three(group.url());
  check_reads_through([&] {
    RedisServer& old = group.primary();
    old.kill();
    group.wait_for_other_than(old);
  });
}

TEST_F(Processes, NoReadIsStaleWhileAClusterIsResharded) {
  RedisCluster cluster;
  serve_three(cluster.url());
  check_reads_through([&] {
    const auto move = [&](const std::string& key) {
      const int slot = cluster.slot_of(key);
      cluster.move_slot(slot, cluster.other_than_owner_of(slot));
    };
    for (const resp::Reply& key : cluster.servers[1].must({"KEYS", "*told*"}).elements)
      move(key.text);
    hold();
    move("{log}");
  });
}

TEST_F(Processes, OneNodeFollowsTheDatabaseAndAnotherTakesOver) {
  const RedisServer redis;
  SqlClient app = database();
  const auto await_one_follower = [&] {
    wait_until("one follower", [&] {
      return app.value(
                 "select count(*) from pg_replication_slots where database = current_database()") ==
             "1";
    });
  };
  serve(redis.url());
  await_one_follower();
  serve_three(redis.url());
  for (const char* version : {"1", "2"}) {
    Client client = connect(nodes.size() - 1);
    // An entry that outlives max_staleness has been vouched for by the follower.
    wait_until("an entry last", [&] {
      client.call({"GET", "followed:1"});
      const long misses = client.info("keyspace_misses");
      const Ledger::Time end = now() + 2 * staleness;
      wait_until("time pass", [&] { return now() > end; });
      client.call({"GET", "followed:1"});
      return client.info("keyspace_misses") == misses;
    });
    await_one_follower();
    app.execute("update followed set version = version + 1");
    wait_until("the change", [&] {
      return client.call({"GET", "followed:1"}) ==
             bulk(fmt::format(R"({{"version":{}}})", version));
    });
    nodes.erase(nodes.begin());
  }
}

TEST_F(Processes, CheckAdvisesOnRedisAndLeavesTheGroupAlone) {
  RedisServer redis({"maxmemory 100mb", "maxmemory-policy noeviction"});
  EXPECT_THAT(program({"check", configure(redis.url())}), exits(0, "maxmemory-policy"));
  EXPECT_EQ(redis.must({"DBSIZE"}).integer, 0);
  redis.kill();
  EXPECT_THAT(program({"check", configure(redis.url())}), exits(3, "shared"));
}

TEST_F(Processes, ALibraryAndAServerAreOneCache) {
  const RedisServer redis;
  serve(redis.url());
  Client client = connect(0);
  Node node = Node::from_file(configure(redis.url()));
  const auto told = node.cache<std::int64_t>("told");
  int id = 0;
  // A busy machine may leave either node without a proof for a moment.
  wait_until("a shared hit", [&] {
    client.call({"GET", fmt::format("told:{}", ++id)});
    return told.get(id).tier() == Tier::shared;
  });
  const std::string key = "told:1";
  EXPECT_EQ(*told.get(1), R"({"version":0})");

  database().execute("update told set version = 1");
  EXPECT_EQ(told.invalidate(1), Ack::done);
  wait_until("the server's copy go",
             [&] { return client.call({"GET", key}) == bulk(R"({"version":1})"); });
  EXPECT_EQ(*told.get(1), R"({"version":1})");

  database().execute("update told set version = 2");
  EXPECT_EQ(client.call({"DEL", key}), ":1\r\n");
  wait_until("the library's copy go", [&] { return *told.get(1) == R"({"version":2})"; });
}

TEST_F(Processes, CommandsAfterASpreadClearRunAfterIt) {
  const RedisServer redis;
  serve(redis.url());
  Client client = connect(0);
  EXPECT_EQ(client.call({"GET", "told:1"}), bulk(R"({"version":0})"));
  database().execute("update told set version = 1");
  client.send("LEVEE.CLEAR told 200ms\r\nGET told:1\r\n");
  EXPECT_EQ(client.receive(), "+OK\r\n");
  EXPECT_EQ(client.receive(), bulk(R"({"version":1})"));

  client.send("LEVEE.CLEAR told 1h\r\n");
  client.stop_sending();
  EXPECT_EQ(client.receive(), "closed");
}

TEST_F(Processes, DelClosesTheFenceThatIsStillOpen) {
  const RedisServer redis;
  serve(redis.url());
  Client client = connect(0);
  const auto fence = [&] {
    const std::string reply = client.call({"LEVEE.FENCE", "told:1", "told:2"});
    const std::size_t start = reply.find('\n') + 1;
    return reply.substr(start, reply.size() - start - 2);
  };
  connect(0).call({"LEVEE.UNFENCE", fence(), "told:1", "told:2"});
  client.call({"LEVEE.UNFENCE", fence(), "told:1"});
  EXPECT_EQ(client.info("open_fences"), 1);
  client.call({"DEL", "told:2"});
  EXPECT_EQ(client.info("open_fences"), 0);
}

TEST_F(Processes, AFenceHoldsWhenItsNodeIsKilledAfterTheCommit) {
  const RedisServer redis;
  serve_three(redis.url());
  Client reader = connect(0);
  const std::string token = nodes[2]->ask({"LEVEE.FENCE", "told:1"});
  EXPECT_EQ(reader.call({"GET", "told:1"}), bulk(R"({"version":0})"));
  wait_until("the fence", [&] { return reader.info("open_fences") == 1; });
  database().execute("update told set version = 1");
  const Ledger::Time due = now() + staleness;
  nodes.pop_back();
  wait_until("max_staleness pass", [&] { return now() > due; });
  EXPECT_EQ(reader.call({"GET", "told:1"}), bulk(R"({"version":1})"));
  EXPECT_EQ(nodes[1]->ask({"LEVEE.UNFENCE", token, "told:1"}), "1");
  wait_until("the fence close", [&] { return reader.info("open_fences") == 0; });
  EXPECT_THAT(reader.call({"LEVEE.UNFENCE", "soon", "told:1"}), StartsWith("-ERR give what"));
  EXPECT_THAT(reader.call({"LEVEE.FENCE", "nothing:1"}), StartsWith("-ERR"));
  EXPECT_THAT(reader.call({"LEVEE.CLEAR", "told", "50ms"}), StartsWith("+OK"));
}

}  // namespace
}  // namespace levee::test
