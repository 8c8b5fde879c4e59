#include "redis/advice.hpp"

#include "redis/fixture.hpp"

namespace levee::redis {
namespace {

using testing::ElementsAre;

std::vector<std::string> advice_for(const std::string& url, bool holds_the_log = true) {
  try {
    TestClient client(url);
    return advise(client, holds_the_log);
  } catch (const OptionError& error) {
    return {error.what()};
  }
}

TEST(RedisAdvice, CoversMemoryPersistenceAndReplication) {
  const RedisServer server({"user app on >secret ~* +info"});
  const auto no_replica = HasSubstr("no replica");
  EXPECT_THAT(advice_for(server.url()), ElementsAre(HasSubstr("no maxmemory"), no_replica));
  server.must({"CONFIG", "SET", "maxmemory", "100mb", "save", "3600 1"});
  EXPECT_THAT(advice_for(server.url()),
              ElementsAre(HasSubstr("noeviction"), HasSubstr("saves to disk"), no_replica));
  server.must({"CONFIG", "SET", "maxmemory-policy", "allkeys-lru"});
  const std::string app = "redis://app:secret@" + server.address();
  EXPECT_THAT(advice_for(app), ElementsAre(HasSubstr("may evict"), no_replica));
  EXPECT_THAT(advice_for(app, false), ElementsAre(no_replica));

  const RedisServer replica;
  replica.replicate(server);
  server.must({"CONFIG", "SET", "maxmemory-policy", "volatile-lru"});
  EXPECT_THAT(advice_for(app), ElementsAre(HasSubstr("sentinel"), HasSubstr("min-replicas")));
  server.must({"CONFIG", "SET", "min-replicas-to-write", "1"});
  EXPECT_THAT(advice_for(app), ElementsAre(HasSubstr("sentinel")));
}

TEST(RedisAdvice, RefusesAServerThatCannotBeUsed) {
  RedisServer server({"requirepass right"});
  EXPECT_THAT(
      advice_for("redis://:wrong@" + server.address()),
      ElementsAre(fmt::format("url cannot be used: Redis at {} refuses the user or password",
                              server.address())));
  server.kill();
  EXPECT_THAT(advice_for(server.url()), ElementsAre(HasSubstr("cannot be reached")));

  const test::Listener old([](const test::Socket& socket, const auto&) {
    while (!socket.receive().empty()) socket.write("$24\r\n#\r\nredis_version:6.2.1\r\n\r\n");
  });
  EXPECT_THAT(advice_for(fmt::format("redis://127.0.0.1:{}", old.port())),
              ElementsAre(HasSubstr("Redis 6.2.1, and Levee needs 7")));
}

}  // namespace
}  // namespace levee::redis
