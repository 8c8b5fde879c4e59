#include <atomic>
#include <deque>
#include <optional>

#include "shared/fixture.hpp"
#include "support/async.hpp"

namespace levee::shared {
namespace {

void check_swapping(TestStore& store) {
  const std::string first = make_item(1, std::string("a\0\r\nb", 5));
  const std::string second = make_item(2);
  for (const std::string& key :
       {std::string(), std::string("{a} \r\n\0}", 8), std::string(999, 'k')}) {
    EXPECT_FALSE(store.get(key).has_failed);
    EXPECT_EQ(store.swap(key, header(first), second).item, "");
    EXPECT_EQ(store.swap(key, "", first).item, header(first));
    EXPECT_EQ(store.swap(key, "", second).item, first);
    EXPECT_EQ(store.swap(key, header(second), "").item, first);
    EXPECT_EQ(store.swap(key, header(first), second, Duration::max()).item, header(second));
    EXPECT_EQ(store.get(key).item, second);
    EXPECT_EQ(store.swap(key, header(second), "short").item, "short");
    EXPECT_EQ(store.swap(key, "short", "").item, "");
    EXPECT_EQ(store.get(key).item, "");
  }
  EXPECT_EQ(
      store.swap_all({{"twice", "", first, 1h}, {"twice", header(first), second, 1h}})[1].item,
      header(second));
  EXPECT_TRUE(store.get_all({}).empty());
  EXPECT_TRUE(store.swap_all({}).empty());
}

void check_batches(TestStore& store) {
  std::vector<std::string> keys;
  std::vector<Swap> swaps;
  for (int i = 0; i < 2000; ++i) {
    keys.push_back("batch" + std::to_string(i % 1990));
    if (i % 2 == 0 && i < 1990) swaps.push_back({keys.back(), "", make_item(i), 1h});
  }
  const std::vector<Found> swapped = store.swap_all(swaps);
  for (std::size_t i = 0; i < swaps.size(); ++i)
    ASSERT_EQ(swapped.at(i).item, header(swaps[i].item));
  const std::vector<Found> found = store.get_all(keys);
  for (int i = 0; i < 2000; ++i) ASSERT_EQ(found.at(i).item, i % 2 == 0 ? make_item(i % 1990) : "");
}

void check_sweeping(TestStore& store) {
  const std::size_t partition = store->partitions() - 1;
  constexpr std::uint64_t position = (std::uint64_t{1} << 52) + 0x80;
  const std::vector<std::string> items{make_item(position),
                                       make_item(position + 0x80),
                                       make_item(position - 1),
                                       make_item(position, "", 7),
                                       "short",
                                       ""};
  std::string mark;
  for (const std::size_t count : {6, 600}) {
    const std::vector<std::string> keys = store.keys_in(partition, count);
    std::vector<Swap> swaps;
    std::vector<Sweep::Removal> removals;
    for (std::size_t i = 0; i < count; ++i) {
      swaps.push_back({keys[i], "", items[i % 6], 1h});
      removals.push_back({keys[i], position});
    }
    store.swap_all(swaps);
    EXPECT_EQ(store.sweep(partition, "other", "new", removals).mark, mark);
    EXPECT_EQ(store.get(keys[2]).item, items[2]);

    const std::string next = "mark" + std::to_string(count);
    EXPECT_EQ(store.sweep(partition, std::exchange(mark, next), next, removals).mark, next);
    const std::vector<Found> found = store.get_all(keys);
    for (std::size_t i = 0; i < count; ++i) {
      ASSERT_EQ(found[i].item, i % 6 < 2 ? items[i % 6] : "") << i;
      ASSERT_EQ(found[i].mark, mark);
    }
    EXPECT_EQ(store.swap(keys[0], "", items[1]).mark, mark);
  }
  if (partition > 0) {
    EXPECT_EQ(store.get(store.keys_in(0, 1)[0]).mark, "");
  }
  EXPECT_EQ(store.sweep(partition, mark, "").mark, "");
}

void check_racing(TestStore& store) {
  std::atomic<int> wins = 0;
  test::in_parallel(4, [&](int thread) {
    for (int i = 0; i < 100; ++i) {
      const std::string mine = make_item(thread);
      wins += store.swap("race" + std::to_string(i), "", mine).item == header(mine);
    }
  });
  EXPECT_EQ(wins, 100);
}

void check_contract(TestStore& store) {
  check_swapping(store);
  check_batches(store);
  check_sweeping(store);
  check_racing(store);
  EXPECT_EQ(store->trouble(), "");
}

TEST(StoreContract, HoldsOnRedisForAUserWithTheLeastRights) {
  const test::RedisServer server(
      {"user app on >secret ~ns:* +mget +eval +evalsha +get +getrange +set +del"});
  TestStore store("redis://app:secret@" + server.address());
  check_contract(store);
}

TEST(StoreContract, HoldsOnAClusterAndAfterItsSlotsMove) {
  test::RedisCluster cluster;
  TestStore store(cluster.url());
  EXPECT_EQ(store->partitions(), 128);
  check_contract(store);
  for (const test::RedisServer& server : cluster.servers) {
    EXPECT_GT(server.must({"DBSIZE"}).integer, 300);
  }
  EXPECT_EQ(store->advice().size(), 2);

  const std::string key = store.keys_in(5, 1)[0];
  store.swap(key, "", make_item(1));
  store.sweep(5, "", "mark");
  for (const resp::Reply& name : cluster.servers[0].must({"KEYS", "ns:{*}:mark"}).elements) {
    cluster.move_slot(cluster.slot_of(name.text), cluster.servers[1]);
  }
  EXPECT_EQ(cluster.servers[1].must({"KEYS", "ns:{*}:item:" + key}).elements.size(), 1);
  EXPECT_EQ(store.get(key).item, make_item(1));
  EXPECT_EQ(store.get(key).mark, "mark");
}

TEST(StoreContract, HoldsOnMemcached) {
  const std::deque<test::MemcachedServer> servers(3);
  TestStore store("memcached://" + addresses_of(servers));
  check_contract(store);
  EXPECT_TRUE(store->advice().empty());
}

template <class Server>
void check_outages() {
  Server server;
  server.kill();
  TestStore store(server.url(), 300ms);
  const auto recover = [&] {
    wait_until("the store recover", [&] { return !store.get("k").has_failed; });
    wait_until("the trouble end", [&] { return store->trouble().empty(); });
  };
  EXPECT_TRUE(store.get("k").has_failed);
  EXPECT_THAT(store->trouble(), HasSubstr(server.address()));
  EXPECT_THROW(store->advice(), OptionError);
  server.start();
  recover();

  server.freeze();
  const auto start = std::chrono::steady_clock::now();
  EXPECT_TRUE(store.get("k").has_failed);
  EXPECT_LT(std::chrono::steady_clock::now() - start, 1500ms);
  for (int i = 0; i < 20; ++i) {
    EXPECT_TRUE(store.swap("k", "", "item").has_failed);
    EXPECT_TRUE(store.sweep(0, "", "mark").has_failed);
  }
  EXPECT_LT(std::chrono::steady_clock::now() - start, 5s);
  EXPECT_THAT(store->trouble(), HasSubstr("did not answer within 300 ms"));
  server.thaw();
  recover();

  server.freeze();
  auto outstanding = store.start(&Store::get, std::vector<std::string>{"k"});
  store->close();
  ASSERT_EQ(outstanding.wait_for(0s), std::future_status::ready);
  EXPECT_TRUE(outstanding.get().at(0).has_failed);
  store->get({"k"}, [](const auto&) { ADD_FAILURE(); });
}

TEST(StoreContract, RedisMayBeDownOrFrozen) { check_outages<test::RedisServer>(); }
TEST(StoreContract, MemcachedMayBeDownOrFrozen) { check_outages<test::MemcachedServer>(); }

TEST(StoreUrl, IsRefusedWithAReason) {
  for (const char* url : {"", "mysql://127.0.0.1", "memcached://", "memcached://u:p@127.0.0.1:1",
                          "memcached://127.0.0.1:1,127.0.0.1:1", "redis+x://127.0.0.1:1"}) {
    EXPECT_THROW(open({.url = url}), OptionError) << url;
  }
}

}  // namespace
}  // namespace levee::shared
