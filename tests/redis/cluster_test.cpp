#include "redis/fixture.hpp"
#include "redis/slots.hpp"

namespace levee::redis {
namespace {

TEST(Slots, RedirectsAreRead) {
  EXPECT_EQ(read_redirect("MOVED 7 ::1:6380", "a")->endpoint, (Endpoint{"::1", 6380}));
  EXPECT_EQ(read_redirect("ASK 7 :6380", "a")->endpoint, (Endpoint{"a", 6380}));
  for (const char* bad : {"MOVED", "MOVED 7", "MOVED 16384 b:1", "MOVED 7 ?:1", "MOVED 7 b:0"}) {
    EXPECT_FALSE(read_redirect(bad, "a")) << bad;
  }
}

TEST(Cluster, FindsEachKeyAndFollowsItsSlot) {
  RedisCluster cluster;
  TestClient client("redis+cluster://" + cluster.servers[1].address());
  for (const char* key :
       {"", "a", "b", "c", "{a}b", "{}a", "a{{b}}", "{a", "}{x}{y}", "\xff\x80"}) {
    EXPECT_EQ(slot_of(key), cluster.slot_of(key)) << key;
    EXPECT_EQ(client.ask({"GET", key}), "null");
  }
  for (const RedisServer& server : cluster.servers) EXPECT_EQ(server.info("errorstat_MOVED"), "");

  EXPECT_EQ(client.ask({"MSET", "{k}1", "one", "{k}2", "two"}), "OK");
  const int slot = cluster.slot_of("k");
  const RedisServer& from = cluster.owner_of(slot);
  const RedisServer& to = cluster.other_than_owner_of(slot);
  RedisCluster::begin_move(slot, from, to);
  RedisCluster::move_keys({"{k}1"}, from, to);
  EXPECT_EQ(client.ask({"GET", "{k}1"}), "one");
  EXPECT_EQ(client.ask({"GET", "{k}2"}), "two");
  const Script script("return redis.call('GET', KEYS[1])");
  const Request request{.words = {"1", "{k}1"}, .key = "k", .script = &script};
  EXPECT_EQ(client.start(request).get(), "one");
  to.must({"SCRIPT", "FLUSH"});
  EXPECT_EQ(client.start(request).get(), "one");
  EXPECT_THAT(client.ask({"MGET", "{k}1", "{k}2"}), StartsWith("-TRYAGAIN"));
  EXPECT_EQ(from.info("errorstat_TRYAGAIN"), "count=9");
  cluster.finish_move(slot, from, to);
  EXPECT_EQ(client.ask({"MGET", "{k}1", "{k}2"}), "[one,two]");

  const std::jthread counter([&](const std::stop_token& stop) {
    for (int n = 1; !stop.stop_requested(); ++n) {
      ASSERT_EQ(client.ask({"INCR", "n"}), std::to_string(n));
    }
  });
  const int busy = cluster.slot_of("n");
  for (int i = 0; i < 2; ++i) cluster.move_slot(busy, cluster.other_than_owner_of(busy));
}

TEST(Cluster, ReadsReplicasAndOutlivesAPrimary) {
  RedisCluster cluster(true);
  TestClient client(cluster.url(), {.read_from = ReadFrom::replicas, .timeout = 500ms});
  const std::string key = key_in_slots(16000, 16383);
  client.ask_until({"SET", key, "v"}, "OK");
  wait_until("a read of the replica", [&] {
    return client.ask({"GET", key}, true) == "v" && has_run(cluster.servers[5], "get");
  });

  cluster.servers[2].freeze();
  auto held = client.start({{"SET", key, "w"}, key});
  EXPECT_EQ(client.ask({"GET", key_in_slots(0, 100)}), "null");
  EXPECT_THAT(held.get(), HasSubstr("did not answer"));
  client.ask_until({"SET", key, "x"}, "OK");
  EXPECT_EQ(cluster.servers[5].must({"GET", key}).text, "x");
  wait_until("the trouble end", [&] { return client.trouble().empty(); });
}

}  // namespace
}  // namespace levee::redis
