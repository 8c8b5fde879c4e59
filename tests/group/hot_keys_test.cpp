#include "group/fixture.hpp"

namespace levee::test {
namespace {

using testing::ElementsAre;

class HotGroup : public GroupTest {
 protected:
  HotGroup() { hot = {{.prefix = "texts:", .threshold = 90, .window = 1min}}; }

  static void read(const Peer& peer, const std::string& key, std::size_t times) {
    std::ignore = peer.texts.get_many(std::vector(times, key));
  }
  static void await_hot(const Peer& peer, const std::string& key) {
    wait_until(key + " turn hot", [&] { return peer.node.hot_keys().is_hot(key); });
  }
  /// Until each knows that it is not alone.
  void join_three() {
    while (peers.size() < 3) join();
    const std::string probe = "probe";
    wait_until("the nodes to add up", [&, round = 0]() mutable {
      for (const Peer& peer : peers) read(peer, probe + std::to_string(round), 30);
      return !peers[0].node.hot_keys().list().empty() || (++round, false);
    });
    catch_up(peers[2], peers[1]);
  }
};

TEST_F(HotGroup, ReadsAddUpOverTheNodesAndEachThenHoldsTheValue) {
  join_three();
  for (const Peer& peer : peers) read(peer, "warm", 29);
  read(peers[0], "hot", 60);
  read(peers[1], "hot", 30);
  for (const Peer& peer : peers) await_hot(peer, "texts:hot");
  EXPECT_FALSE(peers[0].node.hot_keys().is_hot("texts:warm"));

  const Peer& newcomer = join();
  await_hot(newcomer, "texts:hot");
  wait_until("it load",
             [&] { return newcomer.texts.size() == newcomer.node.hot_keys().list().size(); });
  EXPECT_EQ(newcomer.texts.get("hot").tier(), Tier::local);
  rows.set("hot", "new");
  peers[0].texts.invalidate("hot");
  await_value(newcomer, "hot", "new");
}

TEST_F(HotGroup, AnotherNodeTakesOverTheAddingWithWhatWasReported) {
  join_three();
  read(peers[1], "hot", 45);
  peers.pop_front();
  read(peers[1], "hot", 45);
  for (const Peer& peer : peers) await_hot(peer, "texts:hot");
}

TEST_F(HotGroup, WithRedisDownEachNodeDetectsByItself) {
  const Peer& peer = join();
  redis.kill();
  wait_until("the node notice", [&] { return !peer.node.status().back().trouble.empty(); });
  read(peer, "hot", 90);
  await_hot(peer, "texts:hot");
}

TEST_F(HotGroup, MarksAndRulesReachEveryNodeAndNewcomers) {
  const HotKeys first = join().node.hot_keys();
  const Peer& second = join();
  const HotRule rule{.key = "user:ann", .threshold = 5};
  EXPECT_EQ(first.set_rule(rule), Ack::done);
  first.mark("gone");
  first.unmark("gone");
  EXPECT_EQ(first.mark("kept"), Ack::done);
  await_hot(second, "kept");
  for (const Peer* peer : {&second, static_cast<const Peer*>(&join())}) {
    EXPECT_THAT(peer->node.hot_keys().list(), ElementsAre("kept"));
    EXPECT_THAT(peer->node.hot_keys().rules(), ElementsAre(rule, hot[0]));
  }
}

TEST_F(HotGroup, MarksOutliveTheLogAndTheNodeThatMadeThem) {
  const Peer& first = join();
  const Peer& second = join();
  first.node.hot_keys().mark("gone");
  first.node.hot_keys().unmark("gone");
  first.node.hot_keys().mark("kept");
  await_hot(second, "kept");
  peers.pop_front();
  redis.restart();
  const Peer& newcomer = join();
  await_hot(newcomer, "kept");
  EXPECT_THAT(newcomer.node.hot_keys().list(), ElementsAre("kept"));
}

TEST_F(HotGroup, TopKeysAreThoseOfAllNodes) {
  hot.clear();
  const Peer& first = join();
  const Peer& second = join();
  wait_until("the other node's chart", [&] {
    read(first, "busy", 50);
    const std::vector<TopKey> keys = second.node.hot_keys().top().by_reads;
    return !keys.empty() && keys[0].key == "texts:busy";
  });
}

}  // namespace
}  // namespace levee::test
