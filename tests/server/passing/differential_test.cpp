#include <random>

#include "server/passing/fixture.hpp"

namespace levee::test {
namespace {

/// Commands whose replies depend on nothing but the commands before them. `K` stands for a key, `V`
/// for a value and `N` for a small number.
const Words one_slot_commands{"GET K",
                              "GET K",
                              "GET K",
                              "SET K V",
                              "SET K N",
                              "SET K V NX GET",
                              "SET K V EX 9000",
                              "SETEX K 9000 V",
                              "SETEX K 0 V",
                              "APPEND K V",
                              "STRLEN K",
                              "GETRANGE K N N",
                              "INCR K",
                              "INCRBYFLOAT K 0.5",
                              "GETDEL K",
                              "SETBIT K N 1",
                              "BITCOUNT K",
                              "TYPE K",
                              "DEL K",
                              "DEL K",
                              "PERSIST K",
                              "EXPIRE K 0",
                              "HSET K V V",
                              "HGET K V",
                              "HGETALL K",
                              "HMGET K V V",
                              "HDEL K V",
                              "HLEN K",
                              "LPUSH K V V",
                              "RPOP K N",
                              "LRANGE K 0 -1",
                              "SADD K N N",
                              "SMEMBERS K",
                              "ZADD K N V",
                              "ZRANGE K 0 -1 WITHSCORES",
                              "ZSCORE K V",
                              "ZPOPMIN K",
                              "XADD K 7-* V V",
                              "XRANGE K - +",
                              "XREAD STREAMS K 0",
                              "PFADD K V",
                              "GEOADD K N N V",
                              "GEOPOS K V",
                              "OBJECT ENCODING K",
                              "BLPOP K 0.001",
                              "EVAL return(redis.call('INCR',KEYS[1])) 1 K",
                              "GET",
                              "HSET K",
                              "SET K V EX V",
                              "MGET K K K",
                              "MSET K V K V",
                              "EXISTS K K K",
                              "UNLINK K K",
                              "PING",
                              "ECHO V"};
const Words other_commands{"MULTI",
                           "MULTI",
                           "EXEC",
                           "EXEC",
                           "EXEC",
                           "DISCARD",
                           "RENAME K K",
                           "COPY K K REPLACE",
                           "LMOVE K K LEFT RIGHT",
                           "SUNIONSTORE K K K",
                           "ZUNION 2 K K",
                           "SORT K ALPHA STORE K",
                           "MSETNX K V K V",
                           "BITOP OR K K K",
                           "PUBLISH V V",
                           "WATCH K",
                           "UNWATCH"};

Words random_command(std::mt19937& random, const Words& shapes) {
  const Words values{
      "", "a", "b", "7", "two words", std::string("\r\n\0\xff", 4), std::string(40, 'x')};
  Words words = App::words_in(shapes[random() % shapes.size()]);
  for (std::string& word : words) {
    if (word == "K") {
      word = fmt::format("{}{}", random() % 2 == 0 ? "hot:" : "cold:", random() % 4);
    } else if (word == "V") {
      word = values[random() % values.size()];
    } else if (word == "N") {
      word = std::to_string(random() % 5);
    }
  }
  return words;
}

/// Half of the keys are hot, so that their copies are compared too.
void compare(const std::string& url, const Words& shapes) {
  const RedisServer reference;
  const Sidecar sidecar(url, "[[hot]]\nprefix = 'hot:'\nthreshold = 1");
  for (const char* protocol : {"2", "3"}) {
    App levee = sidecar.connect();
    App redis(reference);
    for (int i = 0; i < 4; ++i) levee(fmt::format("LEVEE.HOTKEYS MARK hot:{}", i));
    for (App* app : {&levee, &redis}) app->call({"HELLO", protocol});
    std::mt19937 random(*protocol);
    for (int round = 0; round < 1200; ++round) {
      // These come so often that a copy which outlived a write would show.
      std::vector<Words> commands{{"GET", "hot:0"},
                                  {"HGETALL", "hot:1"},
                                  {"STRLEN", "hot:2"},
                                  {"MGET", "hot:0", "hot:3"},
                                  {"EXISTS", "hot:1", "hot:3"}};
      if (round % 2 == 0) {
        commands.resize(random() % 3 == 0 ? 1 + random() % 20 : 1);
        std::ranges::generate(commands, [&] { return random_command(random, shapes); });
      }
      std::string bytes;
      for (const Words& command : commands) bytes += encode(command);
      levee.send(bytes);
      redis.send(bytes);
      for (const Words& command : commands)
        ASSERT_EQ(levee.receive(), redis.receive())
            << "round " << round << ": " << testing::PrintToString(command) << " of "
            << testing::PrintToString(commands);
    }
  }
  EXPECT_GT(sidecar.connect().info("copy_hits"), 100);
}

TEST(Differential, EveryReplyIsRedisOwn) {
  Words shapes = one_slot_commands;
  shapes.insert(shapes.end(), other_commands.begin(), other_commands.end());
  compare(RedisServer().url(), shapes);
}

TEST(Differential, AClusterAnswersAsOneRedisDoes) {
  compare(RedisCluster().url(), one_slot_commands);
}

}  // namespace
}  // namespace levee::test
