#include "redis/fixture.hpp"

namespace levee::redis {
namespace {

TEST(Sentinel, FollowsAFailoverWhileTheOldPrimaryStillAnswers) {
  SentinelGroup group;
  TestClient client(group.url() + "/2", patient(ReadFrom::replicas));
  EXPECT_EQ(client.ask({"SET", "k", "v"}), "OK");
  wait_until("a read of the replica", [&] {
    return client.ask({"GET", "k"}, true) == "v" && has_run(group.replica(), "get");
  });
  auto blocked = client.start({{"BLPOP", "list", "0"}});

  group.fail_over();
  const Stopwatch stopwatch;
  EXPECT_THAT(blocked.get(), StartsWith("-UNAVAILABLE"));
  EXPECT_LT(stopwatch.elapsed(), 2s);
  // The other sentinels name the old one until they hear of it.
  for (const Stopwatch meanwhile; meanwhile.elapsed() < 500ms;) {
    ASSERT_THAT(client.ask({"INFO", "server"}),
                HasSubstr(fmt::format("tcp_port:{}\r", group.servers[1].port())));
  }
}

TEST(Sentinel, FollowsAFailoverFromAFrozenPrimaryWithASentinelFrozenToo) {
  SentinelGroup group;
  group.sentinels[2].freeze();
  TestClient client(fmt::format("redis+sentinel://{},{}/main", group.sentinels[2].address(),
                                group.sentinels[1].address()),
                    {.timeout = 500ms});
  client.ask_until({"SET", "k", "before"}, "OK");
  group.sentinels[2].thaw();
  group.servers[0].freeze();
  client.ask_until({"SET", "k", "after"}, "OK");
  EXPECT_EQ(group.servers[1].must({"GET", "k"}).text, "after");

  for (RedisServer& sentinel : group.sentinels) sentinel.kill();
  EXPECT_EQ(client.ask({"GET", "k"}), "after");
}

TEST(Sentinel, SaysWhyItFindsNoPrimary) {
  const RedisServer server({"requirepass data"});
  const RedisServer replica;
  replica.must({"REPLICAOF", "127.0.0.1", std::to_string(server.port())});
  RedisServer sentinel({fmt::format("sentinel monitor main 127.0.0.1 {} 2", server.port()),
                        fmt::format("sentinel monitor wrong 127.0.0.1 {} 2", replica.port()),
                        "sentinel auth-pass main data", "requirepass watch"});
  const auto ping = [&](const char* user, const char* rest, Duration timeout = 30s) {
    const std::string url = fmt::format("redis+sentinel://{}{}/{}", user, sentinel.address(), rest);
    return TestClient(url, {.timeout = timeout}).ask({"PING"});
  };
  EXPECT_EQ(ping(":data@", "main?sentinel_password=watch"), "PONG");
  EXPECT_THAT(ping(":data@", "main"), HasSubstr("needs a sentinel_password"));
  EXPECT_THAT(ping("", "other?sentinel_password=watch"), HasSubstr("names no primary"));
  EXPECT_THAT(ping("", "wrong?sentinel_password=watch"), HasSubstr("is a replica"));
  sentinel.freeze();
  EXPECT_THAT(ping("", "main", 100ms), HasSubstr("within 100 ms"));
}

}  // namespace
}  // namespace levee::redis
