#include "server/passing/fixture.hpp"

namespace levee::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class HotCopies : public testing::Test {
 protected:
  /// Reads until Levee answers by itself.
  void heat(const std::string& line) {
    const long before = app.info("copy_hits");
    wait_until("a copy", [&] {
      app.pipeline(Words(20, line));
      return app.info("copy_hits") > before;
    });
  }

  RedisServer redis;
  Sidecar sidecar{redis.url(), "[[hot]]\nprefix = 'sku:'\nthreshold = 50\nwindow = '5s'"};
  App app = sidecar.connect();
};

TEST_F(HotCopies, AKeyThatTurnsHotStopsHittingRedis) {
  app.pipeline({"SET sku:1 phone", "HSET sku:2 name case"});
  for (const auto& [line, name, value] :
       {std::tuple("GET sku:1", "get", "phone"), {"HGETALL sku:2", "hgetall", "[name,case]"}}) {
    heat(line);
    const long before = calls_of(redis, name);
    for (int i = 0; i < 500; ++i) ASSERT_EQ(app(line), value);
    EXPECT_LT(calls_of(redis, name) - before, 50);
  }
  EXPECT_EQ(app("LEVEE.HOTKEYS"), "[sku:1,sku:2]");
}

TEST_F(HotCopies, MgetAndExistsOfHotKeysStopHittingRedis) {
  app.pipeline({"SET sku:1 phone", "HSET sku:2 name case"});
  for (const auto& [line, name, value] :
       {std::tuple("MGET sku:1 sku:2 sku:3", "mget", "[phone,null,null]"),
        {"EXISTS sku:1 sku:2 sku:3 sku:1", "exists", "3"}}) {
    heat(line);
    const long before = calls_of(redis, name);
    for (int i = 0; i < 500; ++i) ASSERT_EQ(app(line), value);
    EXPECT_LT(calls_of(redis, name) - before, 50);
  }
  EXPECT_THAT(app("GET sku:2"), HasSubstr("WRONGTYPE"));
  EXPECT_THAT(app.pipeline({"MGET sku:3 sku:1", "EXISTS sku:3", "EXISTS sku:2"}),
              ElementsAre("[null,phone]", "0", "1"));
  sidecar.connect()("SET sku:3 cable");
  EXPECT_THAT(app.pipeline({"MGET sku:3 sku:1", "EXISTS sku:3"}),
              ElementsAre("[cable,phone]", "1"));
}

TEST_F(HotCopies, AnMgetOfManyKeysIsCopiedBitByBit) {
  std::string line = "MGET";
  for (int i = 0; i < 40; ++i) line += fmt::format(" sku:{}", i);
  heat(line);
}

TEST_F(HotCopies, OneKeyThatIsNotHotSendsTheWholeMgetToRedis) {
  app("MSET sku:1 1 lock 1");
  heat("MGET sku:1");
  EXPECT_EQ(app("MGET sku:1 lock"), "[1,1]");
  redis.must({"MSET", "sku:1", "2", "lock", "2"});
  EXPECT_EQ(app("MGET sku:1 lock"), "[2,2]");
  EXPECT_THAT(app.pipeline({"WATCH x", "MGET sku:1"}), ElementsAre("OK", "[2]"));
}

TEST_F(HotCopies, CopiesDoNotAnswerACommandThatAnAclForbids) {
  redis.must({"ACL", "SETUSER", "reader", "on", "nopass", "~*", "+get", "+pttl"});
  app.pipeline({"SET sku:1 1", "AUTH reader x"});
  heat("GET sku:1");
  for (const char* line : {"MGET sku:1", "MGET sku:1", "EXISTS sku:1", "EXISTS sku:1"})
    EXPECT_THAT(app(line), HasSubstr("NOPERM"));
}

TEST_F(HotCopies, WithNoRuleOfTheUsersAHotKeyIsOnlyReported) {
  EXPECT_THAT(app.pipeline({"SET lock 1", "LEVEE.HOTKEYS MARK lock", "LEVEE.HOT lock"}),
              ElementsAre("OK", "OK", "1"));
  for (int i = 0; i < 20; ++i) EXPECT_EQ(app("GET lock"), "1");
  EXPECT_EQ(app.info("copy_hits"), 0);
}

TEST_F(HotCopies, AWriteThroughTheNodeShowsAtOnce) {
  App other = sidecar.connect();
  for (const Words& writes : {Words{"SET sku:1 2"},
                              {"MULTI", "INCR sku:1", "EXEC"},
                              {"EVAL redis.call('INCR',KEYS[1]) 1 sku:1"},
                              {"SET x 2", "RENAME x sku:1"},
                              {"FLUSHDB"}}) {
    app("SET sku:1 1");
    heat("GET sku:1");
    other.pipeline(writes);
    EXPECT_EQ(app("GET sku:1"), writes[0] == "FLUSHDB" ? "null" : "2") << writes[0];
  }
}

TEST_F(HotCopies, AClientReadsWhatItsScriptWroteUnannounced) {
  app("SET sku:1 1");
  heat("GET sku:1");
  app("EVAL redis.call('INCR',ARGV[1]) 0 sku:1");
  EXPECT_EQ(app("GET sku:1"), "2");
}

TEST_F(HotCopies, ACopyAnswersAReadThatHadToWaitItsTurn) {
  app("SET sku:1 1");
  heat("GET sku:1");
  app.pipeline({"HELLO 3", "WATCH x"});
  EXPECT_THAT(app.pipeline({"RESET", "GET sku:1"}), ElementsAre("RESET", "1"));
}

TEST_F(HotCopies, AnAbsentKeyIsCopiedToo) {
  heat("HGETALL sku:none");
  EXPECT_THAT(app.pipeline({"HSET sku:none a b", "HGETALL sku:none"}), ElementsAre("1", "[a,b]"));
}

TEST_F(HotCopies, AWriteOnRedisItselfShowsAtOnceAfterWatchAndSoonOtherwise) {
  app("SET sku:1 1");
  heat("GET sku:1");
  redis.must({"SET", "sku:1", "2"});
  EXPECT_THAT(app.pipeline({"MULTI", "GET sku:1", "EXEC", "WATCH x", "GET sku:1", "UNWATCH"}),
              ElementsAre("OK", "QUEUED", "[2]", "OK", "2", "OK"));
  await_reply(app, "GET sku:1", "2");
}

TEST_F(HotCopies, ACopyDoesNotOutliveItsKey) {
  app("SET sku:1 1");
  heat("GET sku:1");
  app.pipeline({"PEXPIRE sku:1 200"});
  wait_until("it expire", [&] {
    app("GET sku:1");
    return redis.must({"EXISTS", "sku:1"}).integer == 0;
  });
  EXPECT_EQ(app("GET sku:1"), "null");
}

TEST_F(HotCopies, RulesAndMarksChangeWhileItRuns) {
  EXPECT_EQ(app("LEVEE.HOTKEYS RULE KEY login:ann 3 10s 1h"), "OK");
  EXPECT_THAT(app("LEVEE.HOTKEYS RULES"),
              HasSubstr("[key,login:ann,threshold,3,window_ms,10000,hold_ms,3600000]"));
  await_reply(app, "LEVEE.HOT login:ann", "1");
  EXPECT_THAT(app.pipeline({"LEVEE.HOTKEYS RULE KEY login:ann RESET", "LEVEE.HOTKEYS MARK a 1h",
                            "LEVEE.HOT a", "LEVEE.HOTKEYS UNMARK a", "LEVEE.HOT a"}),
              ElementsAre("OK", "OK", "1", "OK", "0"));
  EXPECT_THAT(app("LEVEE.HOTKEYS RULE KEY a many"), HasSubstr("threshold"));
  EXPECT_THAT(app("LEVEE.HOTKEYS WHAT"), HasSubstr("write LEVEE.HOTKEYS"));
  wait_until("it be charted", [&] {
    app.pipeline(Words(200, "GET other"));
    return app("LEVEE.HOTKEYS TOP READS").starts_with("[other,");
  });
}

}  // namespace
}  // namespace levee::test
