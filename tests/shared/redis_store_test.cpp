#include "shared/fixture.hpp"
#include "shared/redis_scripts.hpp"

namespace levee::shared {
namespace {

using testing::AllOf;
using testing::Gt;
using testing::Le;

TEST(RedisStore, GivesEveryKeyALifetime) {
  const test::RedisServer server;
  TestStore store(server.url());
  store.swap("k", "", make_item(1), 90s);
  store.sweep(0, "", "mark", std::vector<Sweep::Removal>(600, {"other", 1}));
  EXPECT_THAT(server.must({"TTL", "ns:item:k"}).integer, AllOf(Gt(30), Le(90)));
  EXPECT_THAT(server.must({"TTL", "ns:mark"}).integer, AllOf(Gt(3500), Le(3600)));
  EXPECT_EQ(server.must({"DBSIZE"}).integer, 2);
  EXPECT_FALSE(store.swap("brief", "", make_item(1), 0s).has_failed);
}

TEST(RedisStore, TakesAKeyOfTheWrongTypeForEmpty) {
  const test::RedisServer server;
  for (const char* key : {"ns:mark", "ns:item:a", "ns:item:b"}) server.must({"LPUSH", key, "x"});
  TestStore store(server.url());
  EXPECT_FALSE(store.get("a").has_failed);
  EXPECT_FALSE(store.swap("a", "other", make_item(1)).has_failed);
  EXPECT_EQ(store.swap("a", "", make_item(1)).item, header(make_item(1)));
  EXPECT_EQ(store.sweep(0, "", "mark", {{"b", 1}}).mark, "mark");
  EXPECT_EQ(server.must({"EXISTS", "ns:item:b"}).integer, 0);
}

TEST(RedisStore, RemovesButDoesNotStoreWhenRedisIsFull) {
  const test::RedisServer server;
  TestStore store(server.url());
  const std::string item = make_item(1);
  store.swap_all({{"a", "", item, 1h}, {"b", "", item, 1h}});
  server.must({"CONFIG", "SET", "maxmemory", "1"});
  EXPECT_TRUE(store.swap("c", "", item).has_failed);
  EXPECT_THAT(store->trouble(), HasSubstr("OOM"));
  const auto found = store.swap_all({{"c", "", item, 1h}, {"a", header(item), "", 1h}});
  EXPECT_TRUE(found[0].has_failed);
  EXPECT_FALSE(found[1].has_failed);
  EXPECT_EQ(store.sweep(0, "", "mark", std::vector<Sweep::Removal>(600, {"b", 2})).mark, "mark");
  EXPECT_EQ(server.must({"DBSIZE"}).integer, 1);
}

TEST(RedisStore, KeepsTheMarkIfAPartOfASweepIsRolledBack) {
  test::RedisServer server;
  const auto run_part = [&] {
    const resp::Reply reply = server.must({"EVAL", RedisScripts().sweep.source(), "2", "mark",
                                           "counter", "", "new", "60000", "lineage.", "2"});
    return reply.elements.at(0).text;
  };
  server.save_snapshot();
  EXPECT_EQ(run_part(), "");
  server.restart();
  EXPECT_EQ(run_part(), "");
  EXPECT_EQ(run_part(), "new");
}

TEST(RedisStore, RefusesAnItemThatItCouldNotReadBack) {
  const test::RedisServer server;
  TestStore store(server.url());
  const auto found =
      store.swap_all({{"a", "", std::string(66 << 20, 'x'), 1h}, {"b", "", "item", 1h}});
  EXPECT_TRUE(found[0].has_failed);
  EXPECT_EQ(found[1].item, "item");
}

}  // namespace
}  // namespace levee::shared
