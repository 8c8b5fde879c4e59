#include <set>

#include "server/passing/fixture.hpp"

namespace levee::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::size_t count_by_scanning(App& app) {
  std::set<std::string> keys;
  std::string cursor = "0";
  do {
    const std::string reply = app.call({"SCAN", cursor, "COUNT", "7"});
    const auto parts = resp::elements_of(reply);
    cursor = resp::text_of(parts.at(0));
    for (const std::string_view key : resp::elements_of(parts.at(1))) keys.emplace(key);
  } while (cursor != "0");
  return keys.size();
}

TEST(PassingToACluster, ItLooksLikeOneNodeThatHasEveryKey) {
  const RedisCluster cluster;
  const Sidecar sidecar(cluster.url());
  App app = sidecar.connect();
  EXPECT_THAT(app("CLUSTER SLOTS"),
              StartsWith(fmt::format("[[0,16383,[127.0.0.1,{},", sidecar.port())));
  EXPECT_THAT(app("INFO cluster"), HasSubstr("cluster_enabled:1"));

  for (int i = 0; i < 60; ++i) app(fmt::format("SET k{0} {0}", i));
  EXPECT_EQ(count_by_scanning(app), 60);
  EXPECT_EQ(resp::elements_of(app.call({"KEYS", "*"})).size(), 60);
  const std::string script = app("SCRIPT LOAD return(redis.call('GET',KEYS[1]))");
  for (int i = 0; i < 10; ++i)
    EXPECT_EQ(app(fmt::format("EVALSHA {} 1 k{}", script, i)), std::to_string(i));

  EXPECT_THAT(app("RENAME k1 k2"), StartsWith("-CROSSSLOT"));
  EXPECT_THAT(app.pipeline({"WATCH {a}1", "MULTI", "INCR {a}1", "INCR {a}2", "EXEC"}).back(),
              "[1,1]");
  EXPECT_THAT(app.pipeline({"MULTI", "INCR a", "INCR b", "EXEC", "MGET a b"}),
              ElementsAre("OK", "QUEUED", StartsWith("-CROSSSLOT"), StartsWith("-EXECABORT"),
                          "[null,null]"));

  for (const char* line : {"INCR a", "INCR b", "INCR c"})
    EXPECT_EQ(app.pipeline({"MULTI", "PUBLISH x y", line, "EXEC"}).back(), "[0,1]");
  EXPECT_EQ(app.pipeline({"MULTI", "PUBLISH x y", "PING", "EXEC"}).back(), "[0,PONG]");

  App listener = sidecar.connect();
  EXPECT_EQ(listener("SUBSCRIBE news"), "[subscribe,news,1]");
  app("PUBLISH news hello");
  EXPECT_EQ(listener.hear(), "[message,news,hello]");
  EXPECT_THAT(app.pipeline({"FLUSHALL", "KEYS *"}), ElementsAre("OK", "[]"));
}

TEST(PassingToACluster, EachWriteRunsOnceWhileItsSlotMoves) {
  RedisCluster cluster;
  const Sidecar sidecar(cluster.url());
  App app = sidecar.connect();
  const int slot = cluster.slot_of("n");
  const RedisServer& from = cluster.owner_of(slot);
  const RedisServer& to = cluster.other_than_owner_of(slot);
  EXPECT_EQ(app("INCR n"), "1");
  RedisCluster::begin_move(slot, from, to);
  EXPECT_EQ(app("INCR n"), "2");
  RedisCluster::move_keys({"n"}, from, to);
  EXPECT_THAT(app.pipeline({"INCR n", "INCR n"}), ElementsAre("3", "4"));
  cluster.finish_move(slot, from, to);
  for (int n = 5; n < 400; n += 2)
    ASSERT_THAT(app.pipeline({"INCR n", "INCR n"}),
                ElementsAre(std::to_string(n), std::to_string(n + 1)));
}

TEST(PassingToACluster, ARedirectNeitherLandsInATransactionNorReachesTheClient) {
  RedisCluster cluster;
  const Sidecar sidecar(cluster.url());
  App app = sidecar.connect();
  const int slot = cluster.slot_of("n");
  const RedisServer& from = cluster.owner_of(slot);
  const RedisServer& to = cluster.other_than_owner_of(slot);
  std::string neighbour = "k";
  while (&cluster.owner_of(cluster.slot_of(neighbour)) != &to) neighbour += 'k';
  const Words transaction{"MULTI", "INCR " + neighbour, "EXEC"};
  EXPECT_EQ(app.pipeline(transaction).back(), "[1]");

  // The first is redirected to the connection that the transaction takes.
  RedisCluster::begin_move(slot, from, to);
  EXPECT_THAT(app.pipeline({"INCR n", transaction[0], transaction[1], transaction[2]}),
              ElementsAre("1", "OK", "QUEUED", "[2]"));
  EXPECT_THAT(app.pipeline({"MULTI", "INCR n", "EXEC", "GET n"}),
              ElementsAre("OK", StartsWith("-TRYAGAIN"), StartsWith("-EXECABORT"), "1"));

  cluster.finish_move(slot, from, to);
  wait_until("the transaction find its slot",
             [&] { return app.pipeline({"MULTI", "INCR n", "EXEC"}).back() == "[2]"; });
}

TEST(PassingToACluster, AScriptIsKilledOnWhicheverShardRunsIt) {
  const RedisCluster cluster(false, {"lua-time-limit 10"});
  const Sidecar sidecar(cluster.url());
  App app = sidecar.connect();
  App killer = sidecar.connect();
  EXPECT_THAT(killer("SCRIPT KILL"), StartsWith("-NOTBUSY"));
  for (const char* key : {"a", "b"}) {
    app.send(encode({"EVAL", "while true do end", "1", key}));
    await_reply(killer, "SCRIPT KILL", "OK");
    EXPECT_THAT(app.hear(), HasSubstr("killed"));
  }
}

TEST(PassingToSentinels, WritesFollowAFailover) {
  SentinelGroup group;
  const Sidecar sidecar(group.url());
  App app = sidecar.connect();
  EXPECT_EQ(app("SET k old"), "OK");
  group.fail_over();
  wait_until("a write reach the new primary", [&] {
    return app("SET k new") == "OK" && group.primary().must({"GET", "k"}).text == "new";
  });
}

}  // namespace
}  // namespace levee::test
