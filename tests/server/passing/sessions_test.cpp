#include "server/limits.hpp"
#include "server/passing/fixture.hpp"
#include "support/certificate.hpp"
#include "support/sqlite_file.hpp"

namespace levee::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Passing : public testing::Test {
 protected:
  RedisServer redis;
  Sidecar sidecar{redis.url()};
  App ann = sidecar.connect();
  App bob = sidecar.connect();
};

TEST_F(Passing, OneClientsStateNeverReachesAnother) {
  EXPECT_THAT(ann.pipeline({"SET k zero", "SELECT 1", "SET k one", "SELECT 99", "GET k"}),
              ElementsAre("OK", "OK", "OK", "-ERR DB index is out of range", "one"));
  EXPECT_EQ(bob("GET k"), "zero");
  ann("HELLO 3");
  EXPECT_EQ(ann.call({"GET", "none"}), "_\r\n");
  EXPECT_EQ(bob.call({"GET", "none"}), "$-1\r\n");
  EXPECT_THAT(ann.pipeline({"MULTI", "DEL k"}), ElementsAre("OK", "QUEUED"));
  EXPECT_EQ(bob("GET k"), "zero");
  EXPECT_THAT(ann.pipeline({"RESET", "GET k", "SELECT 1", "GET k"}),
              ElementsAre("RESET", "zero", "OK", "one"));
}

TEST_F(Passing, NoCommandOfLeveesGetsToRedisInsideATransaction) {
  for (const char* line : {"SELECT 1", "CLIENT REPLY OFF", "AUTH x", "HELLO 3"}) {
    for (const Words& lines :
         {Words{"MULTI", line, "SET k 1", "EXEC"}, {"MULTI", "SET k 1", line, "EXEC"}})
      EXPECT_THAT(ann.pipeline(lines).back(), StartsWith("-EXECABORT")) << line;
  }
  EXPECT_EQ(redis.must({"EXISTS", "k"}).integer, 0);
}

TEST_F(Passing, WritesRunEvenIfTheirClientDoesNotWaitForThem) {
  for (int i = 0; i < 10; ++i)
    sidecar.connect().tell({"PING", "SELECT 2", "SELECT 0", "MULTI", "INCR n", "EXEC"});
  await_reply(ann, "GET n", "10");
}

TEST_F(Passing, AWatchThatFailedLeavesNothingBehind) {
  redis.kill();
  EXPECT_THAT(ann("WATCH k"), StartsWith("-UNAVAILABLE"));
  redis.start();
  EXPECT_THAT(ann.pipeline({"SELECT 1", "WATCH k", "MULTI", "INCR k", "EXEC"}),
              ElementsAre("OK", "OK", "OK", "QUEUED", "[1]"));
}

TEST_F(Passing, ASubscriberKeepsItsProtocolAndItsUser) {
  ann("HELLO 3");
  ann("SUBSCRIBE a");
  EXPECT_THAT(ann.pipeline({"HELLO 2", "AUTH x"}), testing::Each(HasSubstr("of a subscriber")));
}

TEST_F(Passing, AWatcherKeepsItsProtocolAndItsDatabase) {
  EXPECT_THAT(
      ann.pipeline({"WATCH k", "HELLO 3", "SELECT 1", "SELECT 0", "MULTI", "INCR k", "EXEC"}),
      ElementsAre("OK", HasSubstr("after WATCH"), HasSubstr("after WATCH"), "OK", "OK", "QUEUED",
                  "[1]"));
}

TEST_F(Passing, WatchSeesAnotherClientsWrite) {
  EXPECT_EQ(ann("WATCH stock"), "OK");
  EXPECT_EQ(bob("SET stock 5"), "OK");
  EXPECT_THAT(ann.pipeline({"MULTI", "DECR stock", "EXEC"}), ElementsAre("OK", "QUEUED", "null"));
  EXPECT_THAT(ann.pipeline({"WATCH stock", "GET stock", "MULTI", "DECR stock", "EXEC"}),
              ElementsAre("OK", "5", "OK", "QUEUED", "[4]"));
}

TEST_F(Passing, AWatchThatWasLostWithItsConnectionFailsTheTransaction) {
  EXPECT_EQ(ann("WATCH stock"), "OK");
  redis.must({"CLIENT", "KILL", "TYPE", "normal"});
  EXPECT_THAT(ann.pipeline({"MULTI", "SET stock 1", "EXEC"}).back(), StartsWith("-UNAVAILABLE"));
  await_reply(ann, "EXISTS stock", "0");
}

TEST_F(Passing, ABlockedClientHoldsUpNoOtherAndTakesNothingOnceItHasGone) {
  ann.tell({"BLPOP jobs 0", "PING"});
  EXPECT_EQ(bob("RPUSH jobs a"), "1");
  EXPECT_EQ(ann.hear(), "[jobs,a]");
  EXPECT_EQ(ann.hear(), "PONG");

  const auto is_blocked = [&] {
    return redis.must({"CLIENT", "LIST"}).text.find("cmd=brpop") != std::string::npos;
  };
  {
    const App leaver = sidecar.connect();
    leaver.tell({"BRPOP jobs 0"});
    wait_until("it block", is_blocked);
  }
  wait_until("it leave", [&] { return !is_blocked(); });
  EXPECT_THAT(bob.pipeline({"RPUSH jobs b", "LLEN jobs"}), ElementsAre("1", "1"));
}

TEST_F(Passing, SubscribersHearWhatRedisWouldTellThem) {
  App direct(redis);
  for (const char* protocol : {"2", "3"}) {
    const auto expect_alike = [&](const Words& lines, int replies) {
      ann.tell(lines);
      direct.tell(lines);
      for (int i = 0; i < replies; ++i)
        EXPECT_EQ(ann.receive(), direct.receive()) << protocol << testing::PrintToString(lines);
    };
    for (App* app : {&ann, &direct}) app->call({"HELLO", protocol});
    expect_alike({"UNSUBSCRIBE", "SUBSCRIBE a b", "PSUBSCRIBE a*", "PING", "GET k", "SUBSCRIBE"},
                 7);
    EXPECT_EQ(bob("PUBLISH a news"), "4");
    expect_alike({}, 2);
    expect_alike({"UNSUBSCRIBE b", "UNSUBSCRIBE", "PUNSUBSCRIBE", "GET k", "PING"}, 5);
  }
}

TEST_F(Passing, ASubscriberIsClosedWhenItsSubscriptionIsLost) {
  EXPECT_EQ(ann("SUBSCRIBE a"), "[subscribe,a,1]");
  redis.kill();
  EXPECT_EQ(ann.receive(), "closed");
}

TEST_F(Passing, AWriteWhoseReplyWasLostIsNotSentAgain) {
  EXPECT_EQ(ann("INCR n"), "1");
  redis.save_snapshot();
  redis.freeze();
  ann.tell({"INCR n"});
  EXPECT_EQ(bob("PING"), "PONG");
  redis.restart();
  EXPECT_THAT(ann.hear(), StartsWith("-UNAVAILABLE"));
  EXPECT_EQ(ann("GET n"), "1");
}

TEST_F(Passing, LeveesOwnKeysAreNeitherShownNorChanged) {
  sidecar.await_ready();
  EXPECT_EQ(ann("LEVEE.HOTKEYS MARK x"), "OK");
  const std::string own = redis.must({"KEYS", "levee:*"}).elements.at(0).text;
  EXPECT_EQ(ann("SET mine 1"), "OK");
  EXPECT_THAT(ann.pipeline({"KEYS *", "SCAN 0 COUNT 100", "RANDOMKEY"}),
              ElementsAre("[mine]", "[0,[mine]]", "mine"));
  for (const char* shape : {"DEL mine {}", "TYPE {}", "RENAME mine {}", "XREAD STREAMS {} 0",
                            "EVAL return 1 {}", "SORT mine STORE {}", "SORT mine GET lev*"})
    EXPECT_THAT(ann(fmt::format(fmt::runtime(shape), own)), StartsWith("-NOPERM")) << shape;
}

TEST_F(Passing, KeyspaceNotificationsLeaveOutLeveesKeys) {
  redis.must({"CONFIG", "SET", "notify-keyspace-events", "KEA"});
  ann("PSUBSCRIBE __key*");
  bob("HELLO 3");
  bob("SUBSCRIBE __keyevent@0__:set news");
  bob.hear();
  redis.must({"SET", "levee:own", "1"});
  redis.must({"SET", "mine", "1"});
  redis.must({"PUBLISH", "news", "levee:own"});
  EXPECT_EQ(ann.hear(), "[pmessage,__key*,__keyspace@0__:mine,set]");
  EXPECT_EQ(ann.hear(), "[pmessage,__key*,__keyevent@0__:set,mine]");
  EXPECT_THAT(bob.receive(), HasSubstr("mine"));
  EXPECT_THAT(bob.receive(), HasSubstr("levee:own"));
}

TEST_F(Passing, AScriptIsKilledThoughItHoldsUpTheSharedConnection) {
  redis.must({"CONFIG", "SET", "lua-time-limit", "10"});
  EXPECT_THAT(ann.pipeline({"SELECT 1", "SCRIPT KILL"}), ElementsAre("OK", StartsWith("-NOTBUSY")));
  EXPECT_THAT(bob.pipeline({"SELECT 1", "FUNCTION KILL"}).back(), StartsWith("-NOTBUSY"));
  ann.send(encode({"EVAL", "while true do end", "0"}));
  await_reply(bob, "SCRIPT KILL", "OK");
  EXPECT_THAT(ann.hear(), HasSubstr("killed"));
}

TEST_F(Passing, ATransactionThatWritesTooManyKeysIsAborted) {
  const std::string key(server::limits::transaction_bytes / 3, 'k');
  EXPECT_EQ(ann("MULTI"), "OK");
  for (int i = 0; i < 3; ++i) EXPECT_EQ(ann.call({"DEL", key}), "+QUEUED\r\n");
  EXPECT_THAT(ann.pipeline({"SET k 1", "EXEC", "GET k", "MULTI", "INCR k", "EXEC"}),
              ElementsAre(HasSubstr("may write at most"), StartsWith("-EXECABORT"), "null", "OK",
                          "QUEUED", "[1]"));
}

TEST_F(Passing, OnlyAWindowOfAPipelineIsOnItsWayAtOnce) {
  constexpr long window = server::limits::passing_commands;
  EXPECT_EQ(ann("SET n 0"), "OK");
  redis.freeze();
  const long before = bob.info("total_commands_processed");
  long infos = 0;
  const auto begun = [&] { return bob.info("total_commands_processed") - before - ++infos; };
  ann.tell(Words(3 * window, "INCR n"));
  wait_until("the window fill", [&] { return begun() >= window; });
  EXPECT_EQ(begun(), window);
  redis.thaw();
  for (long n = 1; n <= 3 * window; ++n) ASSERT_EQ(ann.hear(), std::to_string(n));
}

TEST_F(Passing, LargeRepliesKeepTheirPlaceAmongSmallOnes) {
  const std::string value(100'000, 'v');
  ann.call({"SET", "big", value});
  for (int round = 0; round < 20; ++round) {
    ann.tell({"GET big", "PING", "GET big", "INCR n", "GET big"});
    for (const std::string& next : {std::string("+PONG\r\n"), fmt::format(":{}\r\n", round + 1)}) {
      ASSERT_TRUE(ann.receive() == bulk(value));
      ASSERT_EQ(ann.receive(), next);
    }
    ASSERT_TRUE(ann.receive() == bulk(value));
  }
}

TEST_F(Passing, WhatIsNotPassedIsRefusedByName) {
  EXPECT_THAT(ann("SWAPDB 0 1"), HasSubstr("'SWAPDB'"));
  EXPECT_THAT(ann.pipeline({"MULTI", "SET k 1", "KEYS *", "EXEC", "GET k"}),
              ElementsAre("OK", "QUEUED", HasSubstr("'KEYS' inside a transaction"),
                          StartsWith("-EXECABORT"), "null"));
}

TEST_F(Passing, LargeValuesAndLongPipelinesArriveWhole) {
  const std::string value(5'000'000, 'v');
  EXPECT_EQ(ann.call({"SET", "big", value}), "+OK\r\n");
  ann.tell(Words(8, "GET big"));
  for (int i = 0; i < 8; ++i) EXPECT_TRUE(ann.receive() == bulk(value));
  EXPECT_EQ(ann.pipeline(Words(10'000, "INCR n")).back(), "10000");
}

TEST(PassingOverTls, SharedAndDedicatedConnectionsCarryLargeValues) {
  const Certificate certificate;
  const std::uint16_t port = quiet_port();
  const RedisServer redis({fmt::format("tls-port {}", port), "tls-cert-file " + certificate.file(),
                           "tls-key-file " + certificate.key(), "tls-auth-clients no"});
  const Sidecar sidecar(fmt::format("rediss://127.0.0.1:{}", port), "", "", nullptr,
                        fmt::format("ca_file = '{}'", certificate.file()));
  App app = sidecar.connect();
  const std::string value(2'000'000, 'v');
  EXPECT_EQ(app.call({"SET", "big", value}), "+OK\r\n");
  EXPECT_TRUE(app.call({"GET", "big"}) == bulk(value));
  EXPECT_EQ(app.pipeline({"WATCH n", "MULTI", "INCR n", "EXEC"}).back(), "[1]");
  EXPECT_EQ(app("SUBSCRIBE news"), "[subscribe,news,1]");
  redis.must({"PUBLISH", "news", "hello"});
  EXPECT_EQ(app.hear(), "[message,news,hello]");
}

TEST(PassingAsUsers, CommandsRunUnderTheClientsOwnCredentials) {
  const RedisServer redis({"requirepass s3cr3t", "user ann on >annpw ~ann:* +@all -multi"});
  const Sidecar sidecar(redis.url(),
                        "[[hot]]\nprefix = ''\nthreshold = 1\n[cache.a]\nkey = 'a:{id}'");
  App nobody = sidecar.connect();
  App ann = sidecar.connect();
  App admin = sidecar.connect();
  EXPECT_THAT(admin.pipeline({"AUTH s3cr3t", "LEVEE.HOTKEYS MARK pay", "SET pay 9"}),
              ElementsAre("OK", "OK", "OK"));
  wait_until("a copy", [&] { return admin("GET pay") == "9" && admin.info("copy_hits") > 0; });

  EXPECT_EQ(admin("GET a:1"), "null");
  EXPECT_THAT(nobody.pipeline({"LEVEE.HOTKEYS", "LEVEE.CLEAR a", "DEL a:1", "FLUSHALL"}),
              testing::Each(StartsWith("-NOAUTH")));
  EXPECT_THAT(admin.pipeline({"SET a:1 x", "GET a:1"}), ElementsAre("OK", "x"));
  EXPECT_THAT(nobody.pipeline({"GET pay", "AUTH wrong", "GET pay"}),
              ElementsAre(StartsWith("-NOAUTH"), StartsWith("-WRONGPASS"), StartsWith("-NOAUTH")));
  EXPECT_THAT(ann.pipeline({"HELLO 2 AUTH ann annpw", "GET pay", "SET ann:1 x", "AUTH ann wrong",
                            "ACL WHOAMI"}),
              ElementsAre(HasSubstr("levee"), StartsWith("-NOPERM"), "OK", StartsWith("-WRONGPASS"),
                          "ann"));
  EXPECT_THAT(ann.pipeline({"MULTI", "DEL ann:1", "EXEC", "GET ann:1"}),
              ElementsAre("OK", StartsWith("-NOPERM"), StartsWith("-NOPERM"), "x"));
}

TEST(PassingAsUsers, TheServersPasswordComesFirst) {
  const RedisServer redis;
  const Sidecar sidecar(redis.url(), "", "password = 'door'");
  EXPECT_THAT(sidecar.connect().pipeline({"SET k 1", "AUTH wrong", "AUTH door", "SET k 2"}),
              ElementsAre(StartsWith("-NOAUTH"), StartsWith("-WRONGPASS"), "OK", "OK"));
}

TEST(PassingBesideCaches, RepliesKeepTheirOrderAndFlushallBreaksNoPromise) {
  const TempDir folder;
  SqliteFile database(folder.path() / "shop.db");
  database.execute("create table t (id integer primary key, v); insert into t values (1, 1)");
  RedisServer redis;
  const std::string settings = fmt::format(
      "[source.db]\nurl = '{}'\n[cache.t]\nkey = 't:{{id}}'\nsource = 'db'\ntable = 't'\ncolumns = "
      "['v']",
      database.url());
  const Sidecar first(redis.url(), settings);
  const Sidecar second(redis.url(), settings);
  first.await_ready();
  App ann = first.connect();
  App bob = second.connect();
  EXPECT_THAT(ann.pipeline({"INCR n", "GET t:1", "INCR n", "GET t:1", "MGET t:1 n", "SET t:1 x"}),
              ElementsAre("1", R"({"v":1})", "2", R"({"v":1})", HasSubstr("one of Levee's caches"),
                          StartsWith("-ERR")));
  EXPECT_EQ(bob("GET t:1"), R"({"v":1})");

  database.execute("update t set v = 2");
  EXPECT_THAT(ann.pipeline({"DEL t:1", "FLUSHALL", "GET n", "GET t:1"}),
              ElementsAre("1", "OK", "null", R"({"v":2})"));
  await_reply(bob, "GET t:1", R"({"v":2})");

  redis.kill();
  EXPECT_THAT(ann.pipeline({"GET n", "GET t:1"}),
              ElementsAre(StartsWith("-UNAVAILABLE"), R"({"v":2})"));
}

}  // namespace
}  // namespace levee::test
