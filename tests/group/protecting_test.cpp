#include <thread>

#include "group/fixture.hpp"

namespace levee::test {
namespace {

class Protecting : public GroupTest {
 protected:
  static void await_mode(const Peer& peer, Degrade mode) {
    wait_until("the order arrive", [&] { return peer.texts.health().by_hand == mode; });
  }
};

TEST_F(Protecting, AnOrderReachesEveryNodeAndNewcomersAndOutlivesTheLog) {
  const Peer& first = join();
  const Peer& second = join();
  EXPECT_EQ(*first.texts.get("shared"), "old");
  EXPECT_EQ(first.texts.degrade(Degrade::cache_only), Ack::done);
  await_mode(second, Degrade::cache_only);
  wait_until("a shared hit", [&] { return second.texts.get("shared").has_value(); });
  EXPECT_EQ(second.texts.get("other").error().code(), ErrorCode::overloaded);

  // Megabytes of other records push the order's own out of the stream.
  for (int batch = 0; batch < 100; ++batch)
    first.texts.invalidate_many(keys_up_to(100, std::string(1000, 'x')));
  EXPECT_EQ(join().texts.health().by_hand, Degrade::cache_only);
  redis.must({"FLUSHALL"});
  await_mode(join(), Degrade::cache_only);

  EXPECT_EQ(second.texts.degrade(Degrade::off), Ack::done);
  EXPECT_EQ(second.node.degrade("rows", Degrade::warning), Ack::done);
  await_mode(first, Degrade::off);
  peers.clear();
  const Peer& alone = join();
  EXPECT_EQ(alone.texts.health().by_hand, Degrade::off);
  EXPECT_EQ(alone.node.health().at(0).level, Level::warning);
}

TEST_F(Protecting, ABypassedCacheLeavesTheStoreAlone) {
  const Peer& peer = join();
  EXPECT_EQ(*peer.texts.get("a"), "old");
  rows.set("a", "unannounced");
  peer.texts.degrade(Degrade::bypass);
  EXPECT_EQ(*peer.texts.get("a"), "unannounced");
}

TEST_F(Protecting, TheTotalConcurrencyIsDividedAsNodesComeAndGo) {
  budget.max_concurrency_total = 12;
  const Peer& first = join();
  const auto await_share = [&](std::size_t share) {
    wait_until("the share change", [&] { return first.node.health().at(0).concurrency == share; });
  };
  await_share(12);
  join();
  EXPECT_EQ(join().node.health().at(0).concurrency, 4);
  await_share(4);
  peers.pop_back();
  await_share(6);
}

TEST_F(Protecting, OneNodeRefreshesForAllAndTheOldEntryServesMeanwhile) {
  options.refresh_after = 1s;
  for (int node = 0; node < 3; ++node) EXPECT_EQ(*join().texts.get("a"), "old");
  rows.set("a", "new");
  Gate gate;
  rows.gate = &gate;
  wait_until("all to want a refresh", [&] {
    return std::ranges::count_if(
               peers, [](const Peer& peer) { return peer.texts.get("a").age() > 1050ms; }) == 3;
  });
  gate.await_arrivals(1);
  const Result<std::string> meanwhile = join().texts.get("a");
  EXPECT_EQ(*meanwhile, "old");
  EXPECT_EQ(meanwhile.tier(), Tier::shared);
  EXPECT_EQ(rows.loads, 2);
  gate.open();
  for (const Peer& peer : peers) {
    await_value(peer, "a", "new");
    EXPECT_EQ(peer.texts.stats().misses, 1);
  }
  EXPECT_GE(std::ranges::count_if(
                peers, [](const Peer& peer) { return peer.texts.stats().shared_hits > 1; }),
            1);
  peers.clear();
}

TEST_F(Protecting, ARefreshThatCannotBeKeptTakesTheOldEntryWithIt) {
  options.refresh_after = 100ms;
  options.max_value_size = 5;
  const Peer& peer = join();
  EXPECT_EQ(*peer.texts.get("a"), "old");
  rows.set("a", "too large");
  await_value(peer, "a", "too large");
  EXPECT_EQ(*join().texts.get("a"), "too large");
}

TEST_F(Protecting, AScheduleIsSharedAndGoesOnWithoutAnyOneNode) {
  options.refresh_every = 400ms;
  options.warm.keys = {"home"};
  for (int node = 0; node < 3; ++node) join();
  for (const std::string value : {"second", "third", "fourth"}) {
    rows.set("home", value);
    for (const Peer& peer : peers) await_value(peer, "home", value);
    EXPECT_EQ(peers.back().texts.stats().misses, 0);
    if (peers.size() == 3) {
      EXPECT_GT(peers[0].texts.stats().shared_hits + peers[1].texts.stats().shared_hits +
                    peers[2].texts.stats().shared_hits,
                1);
    }
    peers.pop_front();
  }
}

TEST_F(Protecting, StaleValuesOutliveRedisAndTheSourceButNotAnInvalidation) {
  options.max_staleness = 300ms;
  options.stale_if_error = 1h;
  const Peer& peer = join();
  const auto keys = keys_up_to(10);
  EXPECT_EQ(count_from(Tier::source, peer.texts.get_many(keys)), keys.size());
  rows.is_down = true;
  redis.kill();
  wait_until("the proof run out", [&] { return peer.texts.get("key0").stale(); });
  EXPECT_EQ(peer.texts.invalidate("key1"), Ack::pending);

  redis.start();
  await_group(peer.node);
  EXPECT_TRUE(peer.texts.get("key0").stale())
      << "a new log vouches for nothing, but refutes nothing";
  EXPECT_TRUE(peer.texts.get("key1").failed());
  join().texts.invalidate("key2");
  wait_until("the invalidation", [&] { return peer.texts.get("key2").failed(); });
  rows.is_down = false;
  wait_until("a fresh value", [&] { return !peer.texts.get("key0").stale(); });
}

TEST_F(Protecting, EveryNodesFilterLearnsOfAnInsert) {
  options.bloom = true;
  callbacks.all_keys = [](const auto& each) { each("a"); };
  const Peer& first = join();
  const Peer& second = join();
  first.texts.invalidate("b");
  wait_until("it learn", [&] { return second.texts.health().filter->keys == 2; });
}

}  // namespace
}  // namespace levee::test
