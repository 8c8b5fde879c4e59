#include <atomic>
#include <latch>

#include "guard/breaker.hpp"
#include "redis/fixture.hpp"
#include "support/async.hpp"

namespace levee::redis {
namespace {

TEST(Breaker, OpensAtTheSecondFailureInARowAndPacesProbes) {
  guard::Breaker breaker;
  breaker.fail("a");
  breaker.succeed();
  breaker.fail("b");
  EXPECT_FALSE(breaker.is_open());
  breaker.fail("c");
  breaker.fail("d");
  EXPECT_TRUE(breaker.is_open());
  EXPECT_EQ(breaker.reason(), "d");
  const guard::Breaker::Time start(1s);
  EXPECT_TRUE(breaker.start_probe(start));
  EXPECT_FALSE(breaker.start_probe(start + 99ms));
  EXPECT_TRUE(breaker.start_probe(start + 100ms));
  breaker.succeed();
  EXPECT_FALSE(breaker.is_open());
}

TEST(RedisClient, KeepsEachThreadsRequestsInOrderOnOneConnection) {
  const RedisServer server;
  TestClient client(server.url());
  test::in_parallel(4, [&](int thread) {
    std::vector<std::future<std::string>> answers;
    answers.reserve(3000);
    for (int i = 0; i < 3000; ++i) {
      answers.push_back(client.start({{"INCR", std::to_string(thread)}}));
      if (i % 500 < 50) answers.back().wait();
    }
    for (int i = 0; i < 3000; ++i) ASSERT_EQ(answers[i].get(), std::to_string(i + 1));
  });
  EXPECT_THAT(client.ask({"INFO", "clients"}), HasSubstr("connected_clients:1\r"));
}

TEST(RedisClient, CarriesAnyBytesAndTheServersErrors) {
  const RedisServer server;
  TestClient client(server.url());
  for (const std::size_t size : {0, 200'000, 20'000'000}) {
    const std::string value = std::string("\0\r\n", 3) + std::string(size, 'x');
    EXPECT_EQ(client.ask({"SET", "k", value}), "OK");
    EXPECT_TRUE(client.ask({"GET", "k"}) == value);
  }
  EXPECT_THAT(client.ask({"LPOP", "k"}), StartsWith("-WRONGTYPE"));
  EXPECT_THAT(client.ask({}), StartsWith("-ERR"));
  EXPECT_EQ(client.ask({"PING"}), "PONG");
}

TEST(RedisClient, SendsAScriptWholeOnlyWhenItMust) {
  const RedisServer server;
  TestClient client(server.url());
  const Script script("return redis.call('INCR', KEYS[1])");
  const Request request{.words = {"1", "n"}, .script = &script};
  auto first = client.start(request);
  EXPECT_EQ(client.ask({"GET", "n"}), "1");
  EXPECT_EQ(client.start(request).get(), "2");
  EXPECT_THAT(server.info("cmdstat_eval"), StartsWith("calls=1,"));
  server.must({"SCRIPT", "FLUSH"});
  EXPECT_EQ(client.start(request).get(), "3");
}

TEST(RedisClient, ABlockingRequestMayOutlastTheTimeout) {
  const RedisServer server;
  TestClient client(server.url(), {.timeout = 300ms});
  client.ask_until({"PING"}, "PONG");
  const Request request{.words = {"XREAD", "BLOCK", "700", "STREAMS", "s", "$"}, .blocks_for = 5s};
  auto blocked = client.start(request);
  EXPECT_THAT(client.ask({"ECHO", "late"}), StartsWith("-TIMEOUT"));
  EXPECT_EQ(blocked.get(), "null");
  EXPECT_EQ(client.ask({"ECHO", "mine"}), "mine");
}

TEST(RedisClient, AFrozenServerTimesOutThenFailsAtOnceThenRecovers) {
  RedisServer server;
  server.freeze();
  TestClient client(server.url(), {.timeout = 200ms});
  for (int round = 0; round < 2; ++round) {
    const Stopwatch first;
    EXPECT_THAT(client.ask({"INCR", "n"}), HasSubstr("did not answer within 200 ms"));
    EXPECT_LT(first.elapsed(), 1s);
    wait_until("the breaker open", [&] { return !client.trouble().empty(); });
    const Stopwatch refusals;
    for (int i = 0; i < 20; ++i) EXPECT_THAT(client.ask({"INCR", "n"}), StartsWith("-UNAVAILABLE"));
    EXPECT_LT(refusals.elapsed(), 2s);

    server.thaw();
    const Stopwatch recovery;
    wait_until("the breaker close", [&] { return client.trouble().empty(); });
    EXPECT_LT(recovery.elapsed(), 1s);
    // Only the second was ever written, and that once.
    client.ask_until({"GET", "n"}, round == 0 ? "null" : "1");
    server.freeze();
  }
}

TEST(RedisClient, OutlivesARestartFromASnapshot) {
  RedisServer server;
  TestClient client(server.url());
  EXPECT_EQ(client.ask({"SET", "k", "old"}), "OK");
  server.save_snapshot();
  EXPECT_EQ(client.ask({"SET", "k", "new"}), "OK");
  auto blocked = client.start({{"BLPOP", "list", "0"}});
  server.kill();
  EXPECT_THAT(blocked.get(), StartsWith("-UNAVAILABLE"));
  EXPECT_THAT(client.ask({"PING"}), HasSubstr("cannot be reached"));
  server.start();
  client.ask_until({"GET", "k"}, "old");
}

TEST(RedisClient, ItsOwnPauseIsNotHeldAgainstTheServer) {
  const RedisServer server;
  TestClient client(server.url(), {.timeout = 300ms});
  client.ask_until({"PING"}, "PONG");
  const std::string id = client.ask({"CLIENT", "ID"});
  std::promise<void> resumed;
  client.schedule(0ms, [&] {
    for (int i = 0; i < 3; ++i) client.start({{"PING"}});
    std::this_thread::sleep_for(700ms);
    resumed.set_value();
  });
  resumed.get_future().wait();
  EXPECT_EQ(client.ask({"CLIENT", "ID"}), id);
}

TEST(RedisClient, RefusesWhatItCannotQueueAndFailsTheRestOnClosing) {
  RedisServer server;
  server.freeze();
  for (const auto& [count, size] : {std::pair(65536, 1), std::pair(32, 4 << 20)}) {
    TestClient client(server.url());
    std::atomic<int> closed = 0;
    for (int i = 0; i < count; ++i) {
      client.send({{"ECHO", std::string(size, 'x')}},
                  [&](const resp::Reply& reply) { closed += reply.text.starts_with("CLOSED"); });
    }
    EXPECT_THAT(client.ask({"PING"}), StartsWith("-OVERLOADED"));
    client.close();
    EXPECT_EQ(closed, count);
    client.send({{"PING"}}, [](const resp::Reply&) { ADD_FAILURE(); });
  }
}

TEST(RedisClient, ACallerThatRetriesAtOnceDoesNotKeepTheBreakerOpen) {
  RedisServer server;
  server.kill();
  std::promise<void> answered;
  Client::Done retry;
  TestClient client(server.url());
  retry = [&](const resp::Reply& reply) {
    reply.is_error() ? client.send({{"PING"}}, retry) : answered.set_value();
  };
  client.send({{"PING"}}, retry);
  wait_until("the breaker open", [&] { return !client.trouble().empty(); });
  server.start();
  answered.get_future().wait();
}

TEST(RedisClient, ACallbackMayDestroyIt) {
  const RedisServer server;
  auto client = std::make_unique<TestClient>(server.url());
  auto blocked = client->start({{"BLPOP", "list", "0"}});
  const auto scheduled = std::make_shared<std::latch>(1);
  client->schedule(1h, [] { ADD_FAILURE(); });
  client->schedule(1ms, [&client, scheduled] {
    scheduled->wait();
    client.reset();
  });
  scheduled->count_down();
  EXPECT_THAT(blocked.get(), StartsWith("-CLOSED"));
}

TEST(RedisClient, ReadsFromAReplicaAndFromThePrimaryWhenThatFails) {
  const RedisServer primary;
  RedisServer replica;
  primary.must({"SET", "k", "v"});
  replica.replicate(primary);
  TestClient client(primary.url(), {.read_from = ReadFrom::replicas, .timeout = 1s});
  wait_until("a read of the replica",
             [&] { return client.ask({"GET", "k"}, true) == "v" && has_run(replica, "get"); });
  EXPECT_THAT(client.ask({"ROLE"}), StartsWith("[master"));
  replica.freeze();
  EXPECT_EQ(client.ask({"GET", "k"}, true), "v");
  replica.kill();
  EXPECT_EQ(client.ask({"GET", "k"}, true), "v");
  EXPECT_EQ(client.trouble(), "");
}

}  // namespace
}  // namespace levee::redis
