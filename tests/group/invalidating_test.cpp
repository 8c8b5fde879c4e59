#include <stdexcept>

#include "engine/tag_rules.hpp"
#include "group/fixture.hpp"
#include "log/log.hpp"

namespace levee::test {
namespace {

using Invalidating = GroupTest;

TEST_F(Invalidating, QuickAppendsCountAsRecordsAndAStrangeOneStartsTheLogOver) {
  const Peer& first = join();
  EXPECT_EQ(*first.texts.get("kept"), "old");
  for (const std::string& key : keys_up_to(200)) ASSERT_EQ(first.texts.invalidate(key), Ack::done);
  EXPECT_EQ(redis.must({"XLEN", "levee:{log}:stream"}).integer, 200);
  EXPECT_EQ(join().texts.get("kept").tier(), Tier::shared);

  redis.must({"XADD", "levee:{log}:stream", "9007199254740000", "r", ""});
  wait_until("a new lineage", [&] { return first.texts.get("kept").tier() != Tier::local; });
}

TEST_F(Invalidating, AQuickAppendNeedsTheSameServerAMemberAndAFreePosition) {
  log::Log log(shared);
  const auto appends = [&](const coherence::QuickAppend& append) {
    std::promise<bool> answer;
    log.append(append,
               [&](bool has_appended, const std::string&) { answer.set_value(has_appended); });
    return answer.get_future().get();
  };
  const std::string server = redis.info("master_replid");
  redis.must({"HSET", "levee:{log}:members", "7", "seen"});
  EXPECT_FALSE(appends({7, server, 11, "no stream"}));
  redis.must({"XADD", "levee:{log}:stream", "10", "r", ""});
  EXPECT_FALSE(appends({7, "another", 11, "r"}));
  EXPECT_FALSE(appends({8, server, 11, "r"}));
  EXPECT_FALSE(appends({7, server, 10, "r"}));
  EXPECT_TRUE(appends({7, server, 11, "r"}));
  redis.must({"XTRIM", "levee:{log}:stream", "MAXLEN", "0"});
  EXPECT_FALSE(appends({7, server, 12, "the loss of an empty stream would not show"}));
}

TEST_F(Invalidating, ATagReachesEveryNodeAndTheStore) {
  const Peer& first = join();
  const Peer& second = join();
  rows.set("a", "red");
  rows.set("b", "blue");
  for (const Peer& peer : peers) EXPECT_EQ(*peer.texts.get_many({"a", "b"})[0], "red");
  rows.set("a", "green");
  EXPECT_EQ(first.node.invalidate_tag("red"), Ack::done);
  EXPECT_EQ(*join().texts.get("a"), "green");
  EXPECT_EQ(*first.texts.get("a"), "green");
  await_value(second, "a", "green");
  EXPECT_EQ(second.texts.get("b").tier(), Tier::local);
  EXPECT_EQ(join().texts.get("b").tier(), Tier::shared);
}

TEST_F(Invalidating, ANodeOnItsOwnHasTagsAndWritesToo) {
  shared.url.clear();
  const Peer& peer = start();
  EXPECT_EQ(*peer.texts.get("a"), "old");
  rows.set("a", "new");
  EXPECT_EQ(peer.node.invalidate_tag("old"), Ack::done);
  EXPECT_EQ(*peer.texts.get("a"), "new");
  EXPECT_EQ(peer.node.write({peer.texts.key("a")}, [&] { rows.set("a", "newer"); }),
            Written::committed);
  EXPECT_EQ(*peer.texts.get("a"), "newer");
}

TEST_F(Invalidating, AClearReachesEveryNodeAndTheStore) {
  const Peer& first = join();
  const Peer& second = join();
  const auto keys = keys_up_to(50);
  for (const Peer& peer : peers) EXPECT_EQ(peer.texts.get_many(keys).size(), keys.size());
  EXPECT_EQ(first.texts.clear(), Ack::done);
  catch_up(first, second);
  EXPECT_EQ(count_from(Tier::source, second.texts.get_many(keys)), keys.size());
  EXPECT_EQ(count_from(Tier::shared, first.texts.get_many(keys)), keys.size());
}

TEST_F(Invalidating, ASpreadClearReloadsEachKeyOnceAndNotAllAtOnce) {
  const Peer& first = join();
  const Peer& second = join();
  const auto keys = keys_up_to(200);
  for (const Peer& peer : peers) EXPECT_EQ(peer.texts.get_many(keys).size(), keys.size());
  for (const std::string& key : keys) rows.set(key, "new");
  std::atomic<bool> has_ended{false};
  const std::jthread clearing([&] {
    EXPECT_EQ(first.texts.clear(2s), Ack::done);
    has_ended = true;
  });
  std::size_t most_at_once = 0;
  wait_until("the period end", [&] {
    most_at_once = std::max(most_at_once, count_from(Tier::source, second.texts.get_many(keys)));
    return has_ended.load();
  });
  EXPECT_LT(most_at_once, keys.size() * 3 / 4);
  for (const auto& result : first.texts.get_many(keys)) EXPECT_EQ(*result, "new");
  catch_up(first, second);
  for (const auto& result : second.texts.get_many(keys)) EXPECT_EQ(*result, "new");
  EXPECT_LT(rows.loads, keys.size() * 5 / 2);
}

TEST_F(Invalidating, ALoadThatWasOvertakenFillsNoTier) {
  const Peer& slow = join();
  const Peer& writer = join();
  Gate gate;
  rows.gate = &gate;
  std::jthread reader([&] { EXPECT_TRUE(slow.texts.get("a").has_value()); });
  gate.await_arrivals(1);
  rows.gate = nullptr;
  rows.set("a", "new");
  EXPECT_EQ(writer.texts.invalidate("a"), Ack::done);
  gate.open();
  reader.join();
  EXPECT_EQ(*writer.texts.get("a"), "new");
  EXPECT_EQ(*join().texts.get("a"), "new");
  await_value(slow, "a", "new");
}

TEST_F(Invalidating, AStrictReadSeesEveryAcknowledgedWrite) {
  options.strict = true;
  const Peer& writer = join();
  const Peer& reader = join();
  for (int i = 0; i < 200; ++i) {
    const std::string value = std::to_string(i);
    ASSERT_EQ(writer.node.write({writer.texts.key("a")},
                                [&] {
                                  rows.set("a", value);
                                  EXPECT_EQ(*reader.texts.get("a"), value);
                                }),
              Written::committed);
    ASSERT_EQ(*reader.texts.get("a"), value);
    rows.set("a", "plain");
    ASSERT_EQ(writer.texts.invalidate("a"), Ack::done);
    ASSERT_EQ(*reader.texts.get("a"), "plain");
  }
  const std::size_t loads = rows.loads;
  EXPECT_EQ(*reader.texts.get("a"), "plain");
  EXPECT_EQ(rows.loads, loads);
}

TEST_F(Invalidating, AFenceOutlivesAWriterThatNeverInvalidates) {
  options.max_staleness = 500ms;
  const Peer& reader = join();
  const Peer& writer = join();
  const auto commit = [&] {
    catch_up(writer, reader);
    EXPECT_EQ(*reader.texts.get("a"), "old");
    rows.set("a", "new");
    throw std::runtime_error("the connection broke during the commit");
  };
  EXPECT_THROW(std::ignore = writer.node.write({writer.texts.key("a")}, commit),
               std::runtime_error);
  peers.pop_back();
  const auto committed = std::chrono::steady_clock::now();
  wait_until("max_staleness pass",
             [&] { return std::chrono::steady_clock::now() > committed + options.max_staleness; });
  EXPECT_EQ(*reader.texts.get("a"), "new");
  EXPECT_EQ(*join().texts.get("a"), "new");
}

TEST_F(Invalidating, ANodeStartsAndServesWhileRedisIsDown) {
  redis.kill();
  const Peer& first = start();
  EXPECT_NE(first.node.status().back().trouble, "");
  EXPECT_EQ(*first.texts.get("a"), "old");
  EXPECT_EQ(first.texts.get("a").tier(), Tier::local);
  rows.set("a", "new");
  EXPECT_EQ(first.texts.invalidate("a"), Ack::pending);
  EXPECT_EQ(*first.texts.get("a"), "new");
  EXPECT_EQ(first.node.write({first.texts.key("a")},
                             [] { ADD_FAILURE() << "committed without a fence"; }),
            Written::not_committed);

  redis.start();
  await_group(first.node);
  EXPECT_EQ(first.texts.get("b").tier(), Tier::source);
  EXPECT_EQ(join().texts.get("b").tier(), Tier::shared);
}

TEST_F(Invalidating, NobodyWaitsForALogThatIsEvictedAtOnce) {
  const Peer& peer = join();
  redis.must({"CONFIG", "SET", "maxmemory-policy", "allkeys-random", "maxmemory", "1"});
  wait_until("a pending invalidation", [&] { return peer.texts.invalidate("a") == Ack::pending; });
  redis.must({"CONFIG", "SET", "maxmemory", "0"});
  wait_until("the log recover", [&] { return peer.texts.invalidate("a") == Ack::done; });
}

TEST_F(Invalidating, TheLogStartsOverWhenAnyOfItsKeysIsOverwritten) {
  const Peer& peer = join();
  for (const std::string name : {"stream", "state", "members", "cleared", "tags", "fences"}) {
    redis.must({"SET", "levee:{log}:" + name, "foreign"});
    EXPECT_EQ(peer.texts.invalidate("a"), Ack::done) << name;
    wait_until(name + " be replaced",
               [&] { return redis.command({"GET", "levee:{log}:" + name}).text != "foreign"; });
  }
}

TEST_F(Invalidating, TagsSpellNumbersAsTheValueDoes) {
  const engine::TagRules rules(std::vector<std::string>{"t:{t}"}, {});
  EXPECT_THAT(
      rules.tags_of(
          {}, R"([{"t":1.50,"u":{"v":[[]]}},{"t":[18446744073709551616,-7,1e3,true,null,"x"]}])"),
      testing::ElementsAre("t:1.50", "t:18446744073709551616", "t:-7", "t:1e3", "t:true", "t:x"));
  EXPECT_THROW(std::ignore = rules.tags_of({}, R"({"t":)"), std::runtime_error);
}

TEST_F(Invalidating, AnOldSnapshotBringsNoOldValueBack) {
  EXPECT_EQ(*join().texts.get("a"), "old");
  EXPECT_EQ(join().texts.get("a").tier(), Tier::shared);
  redis.save_snapshot();
  rows.set("a", "new");
  EXPECT_EQ(peers[0].texts.invalidate("a"), Ack::done);
  peers.clear();
  redis.restart();
  EXPECT_EQ(*join().texts.get("a"), "new");
}

TEST_F(Invalidating, EntriesOutliveAFailoverButLostInvalidationsDoNot) {
  SentinelGroup group;
  shared.url = group.url();
  const Peer& first = join();
  const Peer& second = join();
  const auto keys = keys_up_to(1000);
  for (const Peer& peer : peers) EXPECT_EQ(peer.texts.get_many(keys).size(), keys.size());
  RedisServer& old = group.primary();
  RedisServer& heir = group.replica();
  // Only a server that has been up for a while can tell its promotion from a restart.
  wait_until("the replica age", [&] { return std::stoi(heir.info("uptime_in_seconds")) > 2; });
  heir.catch_up_with(old);
  old.must({"ACL", "SETUSER", "default", "-psync", "-sync"});
  old.must({"CLIENT", "KILL", "TYPE", "replica"});
  rows.set("key1", "new");
  EXPECT_EQ(first.texts.invalidate("key1"), Ack::done);
  old.kill();
  group.wait_for_other_than(old);
  for (const Peer& peer : peers) {
    wait_until("the log take events", [&] { return peer.texts.invalidate("other") == Ack::done; });
    await_group(peer.node);
  }

  rows.loads = 0;
  EXPECT_GE(count_from(Tier::local, second.texts.get_many(keys)), 990);
  EXPECT_EQ(*join().texts.get_many(keys)[1], "new");
  EXPECT_LE(rows.loads, 10);
  peers.clear();
}

}  // namespace
}  // namespace levee::test
