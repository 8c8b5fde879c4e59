#include <iterator>
#include <sstream>

#include <levee/json.hpp>

#include "engine/fingerprint.hpp"
#include "group/fixture.hpp"

namespace levee::test {
namespace {

struct Price {
  std::string currency;
  int cents = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Price, currency, cents)

struct Point {
  double x;
  double y;
};

}  // namespace
}  // namespace levee::test

template <>
struct levee::Codec<levee::test::Price> : levee::JsonCodec<levee::test::Price> {};
template <>
struct levee::Codec<levee::test::Point> : levee::BytesCodec<levee::test::Point> {};

namespace levee::test {
namespace {

class Sharing : public GroupTest {
 protected:
  /// What one node loads, another gets from the store, until it is invalidated.
  void expect_sharing() {
    const auto keys = keys_up_to(300);
    const Peer& first = join();
    const Peer& second = join();
    EXPECT_EQ(count_from(Tier::source, first.texts.get_many(keys)), keys.size());
    EXPECT_EQ(count_from(Tier::shared, second.texts.get_many(keys)), keys.size());
    EXPECT_EQ(count_from(Tier::local, second.texts.get_many(keys)), keys.size());
    EXPECT_EQ(second.texts.stats().shared_hits, keys.size());
    EXPECT_EQ(rows.loads, keys.size());

    rows.set("key7", "new");
    EXPECT_EQ(first.texts.invalidate("key7"), Ack::done);
    EXPECT_EQ(*join().texts.get("key7"), "new");
    EXPECT_EQ(*first.texts.get("key7"), "new");
    await_value(second, "key7", "new");
    EXPECT_EQ(rows.loads, keys.size() + 1);
    peers.clear();
  }

  std::string key_in_redis() { return redis.must({"KEYS", "*texts*"}).elements.at(0).text; }
};

TEST_F(Sharing, OverOneRedis) { expect_sharing(); }

TEST_F(Sharing, OverACluster) {
  const RedisCluster cluster;
  shared.url = cluster.url();
  expect_sharing();
  for (const RedisServer& server : cluster.servers) EXPECT_GT(server.must({"DBSIZE"}).integer, 20);
}

TEST_F(Sharing, OverMemcachedWithTheLogInRedis) {
  const std::deque<MemcachedServer> servers(2);
  shared.log = std::exchange(shared.url, "memcached://" + addresses_of(servers));
  expect_sharing();
}

TEST_F(Sharing, AReplicaThatLagsGivesNoOldValue) {
  const RedisServer replica;
  replica.replicate(redis);
  shared.read_from = ReadFrom::replicas;
  const Peer& first = join();
  EXPECT_EQ(*first.texts.get("a"), "old");
  EXPECT_EQ(join().texts.get("a").tier(), Tier::shared);
  replica.catch_up_with(redis);
  replica.must({"CLIENT", "PAUSE", "3000", "WRITE"});
  rows.set("a", "new");
  EXPECT_EQ(first.texts.invalidate("a"), Ack::done);
  EXPECT_EQ(*first.texts.get("a"), "new");
  EXPECT_EQ(*join().texts.get("a"), "new");
  peers.clear();
}

TEST_F(Sharing, AbsenceIsSharedToo) {
  EXPECT_TRUE(join().texts.get("missing").absent());
  EXPECT_TRUE(join().texts.get("missing").absent());
  EXPECT_EQ(rows.loads, 1);
}

TEST_F(Sharing, TenThousandReadersOnThreeNodesCauseOneLoad) {
  constexpr int readers = 10'000;
  for (int i = 0; i < 3; ++i) join();
  Gate gate;
  rows.gate = &gate;
  std::atomic<int> answered{0};
  for (int i = 0; i < readers; ++i) {
    peers[i % 3].texts.get_async("cold").then(
        [&](const Result<std::string>& result) { answered += result.has_value() ? 1 : 0; });
  }
  gate.await_arrivals(1);
  // A lease must be renewed to last this long.
  const long long began = std::stoll(redis.info("uptime_in_seconds"));
  wait_until("leases run out",
             [&] { return std::stoll(redis.info("uptime_in_seconds")) > began + 2; });
  gate.open();
  wait_until("every answer", [&] { return answered == readers; });
  EXPECT_EQ(rows.loads, 1);
  peers.clear();
}

TEST_F(Sharing, OverlappingBatchesLoadEachKeyOnce) {
  const auto keys = keys_up_to(1000);
  for (int i = 0; i < 3; ++i) join();
  std::deque<std::jthread> readers;
  for (const Peer& peer : peers) {
    readers.emplace_back([&] {
      for (const auto& result : peer.texts.get_many(keys)) EXPECT_TRUE(result.has_value());
    });
  }
  readers.clear();
  EXPECT_EQ(rows.loads, keys.size());
}

TEST_F(Sharing, AShortLocalLifeFallsBackOnTheStore) {
  options.local_ttl = 50ms;
  const Peer& peer = join();
  EXPECT_EQ(peer.texts.get("a").tier(), Tier::source);
  wait_until("a shared hit", [&] { return peer.texts.get("a").tier() == Tier::shared; });
  EXPECT_EQ(rows.loads, 1);
}

TEST_F(Sharing, ACopyIsAsOldAsTheEntryThatItCameFrom) {
  options.ttl = 1s;
  const Peer& first = join();
  const Peer& second = join();
  wait_until("the entry age", [&] { return first.texts.get("a").age() > 400ms; });
  Result<std::string> result = second.texts.get("a");
  if (result.tier() == Tier::shared) {
    EXPECT_GT(result.age(), 350ms);
  }
  wait_until("the copy expire", [&] {
    result = second.texts.get("a");
    EXPECT_LE(result.age(), 1s);
    return result.tier() == Tier::source;
  });
}

TEST_F(Sharing, VersionsAndNamespacesKeepTheirValuesApart) {
  const Peer& old = join();
  EXPECT_EQ(*old.texts.get("a"), "old");
  options.version = "2";
  const Peer& upgraded = join();
  EXPECT_EQ(upgraded.texts.get("a").tier(), Tier::source);
  shared.name_space = "other";
  EXPECT_EQ(join().texts.get("a").tier(), Tier::source);

  rows.set("a", "new");
  EXPECT_EQ(upgraded.texts.invalidate("a"), Ack::done);
  await_value(old, "a", "new");
  EXPECT_EQ(*peers.back().texts.get("a"), "old");
}

TEST_F(Sharing, HttpHeadersKeepValuesApart) {
  const auto fingerprint_for = [](const char* tenant) {
    return engine::fingerprint_of("pages", {.path = "/{id}"}, [&](const std::string&) {
      return SourceOptions{.url = "http://127.0.0.1:1", .headers = {{"Tenant", tenant}}};
    });
  };
  EXPECT_EQ(fingerprint_for("a"), fingerprint_for("a"));
  EXPECT_NE(fingerprint_for("a"), fingerprint_for("b"));
}

TEST_F(Sharing, TheDocumentedRightsAreEnough) {
  RedisServer::Words words{"ACL", "SETUSER", "levee", "on", ">s3cr3t", "~levee:*"};
  std::istringstream rights(
      "+eval +evalsha +get +set +mget +getrange +del +unlink  +time +info +wait +xadd "
      "+xlen +xrange +xread +xtrim +hset +hget +hdel +hkeys +hlen +hgetall +zadd +zcard +zrange "
      "+zpopmin");
  words.insert(words.end(), std::istream_iterator<std::string>(rights), {});
  redis.must(words);
  shared.url = "redis://levee:s3cr3t@" + redis.address();
  expect_sharing();
  EXPECT_TRUE(redis.must({"ACL", "LOG"}).elements.empty());
}

TEST_F(Sharing, ACacheCanStayOutOfTheStore) {
  options.shared = false;
  const Peer& first = join();
  const Peer& second = join();
  EXPECT_EQ(first.texts.get("a").tier(), Tier::source);
  EXPECT_EQ(second.texts.get("a").tier(), Tier::source);
  rows.set("a", "new");
  first.texts.invalidate("a");
  await_value(second, "a", "new");
}

TEST_F(Sharing, ForeignBytesAreACountedMiss) {
  EXPECT_EQ(*join().texts.get("a"), "old");
  EXPECT_EQ(join().texts.get("a").tier(), Tier::shared);
  const std::string key = key_in_redis();
  std::string damaged = redis.must({"GET", key}).text;
  damaged[damaged.rfind("old")] = 'b';
  for (const auto& [command, bytes] :
       {std::pair("SET", damaged), {"SET", "hello"}, {"LPUSH", "a list"}}) {
    redis.must({"DEL", key});
    redis.must({command, key, bytes});
    const Peer& peer = join();
    EXPECT_EQ(*peer.texts.get("a"), "old");
    EXPECT_EQ(peer.texts.stats().foreign_entries, 1);
    EXPECT_EQ(join().texts.get("a").tier(), Tier::shared);
  }
}

TEST_F(Sharing, HugeValuesAreAskedForAFewAtATime) {
  const auto keys = keys_up_to(12);
  const auto open = [&] {
    return join().node.cache<std::string, std::string>(
        "huge", options, [](const std::string&) { return std::string(5 << 20, 'x'); });
  };
  // One by one, since on a slow machine the last of a batch could outlast their leases.
  for (const auto filler = open(); const std::string& key : keys) {
    EXPECT_EQ(filler.get(key).tier(), Tier::source);
    wait_until("the fill",
               [&] { return redis.must({"STRLEN", "levee:item:huge:" + key}).integer > 1000; });
  }
  redis.must({"CONFIG", "RESETSTAT"});
  EXPECT_EQ(count_from(Tier::shared, open().get_many(keys)), keys.size());
  EXPECT_THAT(redis.must({"INFO", "commandstats"}).text, testing::HasSubstr("mget:calls=9,"));
}

TEST_F(Sharing, CodecsCarryValuesAcross) {
  for (const Tier tier : {Tier::source, Tier::shared}) {
    Node& node = join().node;
    const auto price =
        node.cache<int, Price>("prices", options, [](int id) { return Price{"€", id}; }).get(250);
    EXPECT_EQ(price.tier(), tier);
    EXPECT_THAT(*price, testing::FieldsAre("€", 250));
    const auto point =
        node.cache<int, Point>("points", options, [](int id) { return Point{0.1, 1.0 * id}; })
            .get(3);
    EXPECT_EQ(point.tier(), tier);
    EXPECT_THAT(*point, testing::FieldsAre(0.1, 3.0));
  }
}

TEST_F(Sharing, OtherKeysInvalidationsLeaveAnEntryUsefulAndTheLogBounded) {
  const Peer& first = join();
  const Peer& second = join();
  EXPECT_EQ(*first.texts.get("untouched"), "old");
  EXPECT_EQ(*first.texts.get("touched"), "old");

  rows.set("touched", "new");
  first.texts.invalidate("touched");
  // Long keys fill the log sooner. It is trimmed past both entries' stamps several times.
  const std::string padding(1000, 'x');
  const auto oldest = [&] {
    return redis.must({"XRANGE", "levee:{log}:stream", "-", "+", "COUNT", "1"})
        .elements.at(0)
        .elements.at(0)
        .text;
  };
  const std::string oldest_before = oldest();
  // Sweeps are made in the background, and a burst of megabytes could outrun them.
  const auto await_sweep = [&] {
    EXPECT_EQ(*first.texts.get("last"), "old");
    first.texts.invalidate("last");
    wait_until("a sweep", [&] { return redis.must({"KEYS", "*last"}).elements.empty(); });
  };
  for (int batch = 0; batch < 200; ++batch) {
    ASSERT_EQ(first.texts.invalidate_many(keys_up_to(100, padding + std::to_string(batch))),
              Ack::done);
    if (batch % 10 == 0) catch_up(first, second);
    if (batch % 30 == 0) await_sweep();
  }
  EXPECT_NE(oldest(), oldest_before);
  EXPECT_LT(redis.must({"MEMORY", "USAGE", "levee:{log}:stream", "SAMPLES", "0"}).integer,
            12'000'000);

  await_sweep();
  EXPECT_EQ(second.texts.get("untouched").tier(), Tier::shared);
  const Peer& third = join();
  EXPECT_EQ(third.texts.get("untouched").tier(), Tier::shared);
  EXPECT_EQ(*third.texts.get("touched"), "new");
}

}  // namespace
}  // namespace levee::test
