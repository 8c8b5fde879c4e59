#include <set>

#include "server/passing/fixture.hpp"
#include "support/database_server.hpp"

namespace levee::test {
namespace {

using testing::ElementsAre;

/// Its copies would last for half an hour.
constexpr const char* products = "[cache.product]\nkey = 'product::{id}'\nmax_staleness = '1h'\n";

class NoSource : public testing::Test {
 protected:
  static void copy(App& app, const std::string& key) {
    const long before = app.info("copy_hits");
    wait_until("a copy",
               [&] { return app("GET " + key) != "null" && app.info("copy_hits") > before; });
  }

  RedisServer redis;
  Sidecar first{redis.url(), products};
  App ann = first.connect();
  App bob = first.connect();
};

TEST_F(NoSource, ValuesStayRawInRedisAndAreReadLocally) {
  EXPECT_THAT(ann.pipeline({"GET product::1", "SET product::1 tea", "GET product::1"}),
              ElementsAre("null", "OK", "tea"));
  EXPECT_EQ(redis.must({"GET", "product::1"}).text, "tea");
  copy(bob, "product::1");
  const long before = bob.info("copy_hits");
  EXPECT_EQ(bob.pipeline(Words(100, "get product::1")).back(), "tea");
  EXPECT_EQ(bob.info("copy_hits"), before + 100);
  EXPECT_EQ(ann("SET product::1 coffee"), "OK");
  EXPECT_EQ(bob("GET product::1"), "coffee");
}

TEST_F(NoSource, MgetAndExistsAreAnsweredLocallyButNeverForAMiss) {
  ann("MSET product::1 tea product::2 milk");
  for (const char* line : {"MGET product::1 product::2", "EXISTS product::1 product::2"}) {
    const long before = ann.info("copy_hits");
    const std::string reply = ann(line);
    wait_until("a copy", [&] { return ann(line) == reply && ann.info("copy_hits") > before; });
  }
  EXPECT_THAT(ann.pipeline({"MGET product::1 product::3", "EXISTS product::3"}),
              ElementsAre("[tea,null]", "0"));
  redis.must({"SET", "product::3", "rum"});
  EXPECT_THAT(ann.pipeline({"MGET product::1 product::3", "EXISTS product::3"}),
              ElementsAre("[tea,rum]", "1"));
}

TEST_F(NoSource, LifetimesAreSpreadButNeverLonger) {
  std::set<long> lives;
  for (int i = 0; i < 30; ++i)
    lives.insert(std::stol(ann.pipeline({"SETEX product::1 10000 tea", "TTL product::1"}).back()));
  EXPECT_GT(lives.size(), 20);
  EXPECT_GE(*lives.begin(), 8900);
  EXPECT_LE(*lives.rbegin(), 10000);
}

TEST_F(NoSource, AReaderWaitsForTheSetThatFollowsAMissEvenIfItIsQueuedBehind) {
  // It waits only briefly, which a busy machine can outlast.
  int id = 0;
  wait_until("a merged miss", [&] {
    const std::string key = fmt::format("product::{}", ++id);
    EXPECT_EQ(ann("GET " + key), "null");
    return bob.pipeline({"GET " + key, "SET " + key + " tea"}).front() == "tea";
  });
  EXPECT_EQ(ann("GET product::never"), "null");
  EXPECT_EQ(bob("GET product::never"), "null");
}

TEST_F(NoSource, ASetThatADeleteOvertookIsNotKept) {
  first.await_ready();
  struct Race {
    std::string miss = "GET @";
    Words between{"DEL @"};
    Words late{"SET @ old"};
  };
  int id = 0;
  for (const Race& race : std::vector<Race>{{},
                                            {.miss = "MGET x @"},
                                            {.between = {"DEL @", "SET @ new"}},
                                            {.between = {"SET @ new", "DEL @"}},
                                            {.between = {"UNLINK @", "EXPIRE @ 9"}},
                                            {.between = {"FLUSHDB"}},
                                            {.late = {"MSET x 1 @ old"}},
                                            {.late = {"MULTI", "SETEX @ 99 old", "EXEC"}}}) {
    const std::string key = fmt::format("product::{}", ++id);
    const auto run = [&](App& app, const Words& lines) {
      for (std::string line : lines)
        app(line.find('@') == std::string::npos ? line : line.replace(line.find('@'), 1, key));
    };
    run(ann, {race.miss});
    run(bob, race.between);
    run(ann, race.late);
    await_reply(ann, "EXISTS " + key, "0");
  }

  EXPECT_EQ(ann("GET product::lock"), "null");
  bob("DEL product::lock");
  EXPECT_THAT(ann.pipeline({"SET product::lock ann NX", "GET product::lock"}),
              ElementsAre("OK", "ann"));
}

TEST_F(NoSource, ADeleteOnAnotherNodeEndsCopiesAndLateSets) {
  const Sidecar second(redis.url(), products);
  first.await_ready();
  second.await_ready();
  App other = second.connect();
  ann("SET product::1 tea");
  copy(ann, "product::1");
  EXPECT_EQ(ann("GET product::2"), "null");
  EXPECT_EQ(other("DEL product::1 product::2"), "1");
  EXPECT_EQ(ann("SET product::2 old"), "OK");
  await_reply(ann, "GET product::1", "null");
  await_reply(other, "EXISTS product::2", "0");
}

TEST_F(NoSource, ADeleteThatDidNotRunIsNotAnnounced) {
  const Sidecar second(redis.url(), products);
  first.await_ready();
  second.await_ready();
  redis.must({"ACL", "SETUSER", "reader", "on", "nopass", "~*", "+get"});
  EXPECT_THAT(ann.pipeline({"GET product::1", "GET product::2"}), ElementsAre("null", "null"));
  EXPECT_THAT(
      second.connect()
          .pipeline({"MULTI", "DEL product::1", "DISCARD", "AUTH reader x", "DEL product::1"})
          .back(),
      testing::StartsWith("-NOPERM"));
  second.connect()("DEL product::2");
  ann("SET product::2 old");
  await_reply(ann, "EXISTS product::2", "0");
  EXPECT_THAT(ann.pipeline({"SET product::1 tea", "GET product::1"}), ElementsAre("OK", "tea"));
}

TEST_F(NoSource, AnOvertakenKeyIsKeptAgainASecondAfterItsMissesIfEachHasHadItsSet) {
  const auto clock = std::make_shared<ManualClock>();
  const Sidecar timed(redis.url(), products, "", clock);
  App app = timed.connect();
  const auto is_kept = [&](const std::string& key) {
    return app.pipeline({"SET " + key + " tea", "EXISTS " + key}).back() == "1";
  };
  app.pipeline({"GET product::answered", "GET product::slow"});
  app("DEL product::answered product::slow");
  EXPECT_FALSE(is_kept("product::answered"));
  EXPECT_FALSE(is_kept("product::answered"));
  clock->advance(std::chrono::seconds(2));
  EXPECT_TRUE(is_kept("product::answered"));
  EXPECT_FALSE(is_kept("product::slow"));
  EXPECT_TRUE(is_kept("product::slow"));
}

TEST_F(NoSource, AClearDeletesOnlyItsKeys) {
  first.await_ready();
  ann("MSET product::1 tea product::2 jam cart::1 x");
  copy(ann, "product::1");
  EXPECT_EQ(bob("LEVEE.CLEAR product"), "OK");
  EXPECT_THAT(ann.pipeline({"KEYS *", "GET product::1"}), ElementsAre("[cart::1]", "null"));
  redis.kill();
  EXPECT_THAT(bob("LEVEE.CLEAR product"), testing::StartsWith("-PENDING"));
}

TEST(NoSourceButADatabase, ACommitDeletesTheAppsKey) {
  const DatabaseServer postgres(Installation("postgres"));
  postgres.client().execute("create database shop");
  SqlClient database = postgres.client("shop");
  database.execute(
      "create role app login replication password 's3cr3t'; create table products (id int primary "
      "key, name text);"
      "insert into products values (1, 'tea'), (2, 'jam'); grant select on products to app; create "
      "publication levee for table products");
  const RedisServer redis;
  const Sidecar sidecar(
      redis.url(),
      fmt::format("[source.db]\nurl = '{}'\nfollow = true\n[cache.product]\nkey = "
                  "'product::{{id}}'\ndepends_on = {{ 'db.products' = {{ id = 'id' }} }}",
                  postgres.url("app:s3cr3t", "shop")));
  sidecar.await_ready();
  App app = sidecar.connect();
  // Following begins with a clear, which may still be deleting.
  wait_until("a commit delete one key alone", [&] {
    app("MSET product::1 tea product::2 jam");
    database.execute("update products set name = name || '!' where id = 1");
    await_reply(app, "GET product::1", "null");
    return app("GET product::2") == "jam";
  });
  database.execute("truncate products");
  await_reply(app, "KEYS *", "[]");
}

}  // namespace
}  // namespace levee::test
