#include <deque>

#include "shared/fixture.hpp"

namespace levee::shared {
namespace {

using test::MemcachedServer;

TEST(MemcachedStore, MovesFewKeysWhenAServerIsAdded) {
  const TestStore three("memcached://127.0.0.1:1,127.0.0.1:2,127.0.0.1:3");
  const TestStore shuffled("memcached://127.0.0.1:3,127.0.0.1:1,127.0.0.1:2");
  const TestStore four("memcached://127.0.0.1:1,127.0.0.1:2,127.0.0.1:3,127.0.0.1:4");
  std::vector<int> counts(4);
  for (int i = 0; i < 4000; ++i) {
    const std::string key = std::to_string(i);
    ASSERT_EQ(three->partition_of(key), shuffled->partition_of(key));
    ASSERT_THAT(four->partition_of(key), testing::AnyOf(3, three->partition_of(key)));
    ++counts.at(four->partition_of(key));
  }
  for (const int count : counts) EXPECT_NEAR(count, 1000, 250);
}

TEST(MemcachedStore, AFrozenServerHoldsUpNoOther) {
  std::deque<MemcachedServer> servers(2);
  TestStore store("memcached://" + addresses_of(servers));
  MemcachedServer& first = *std::ranges::min_element(servers, {}, &MemcachedServer::port);
  first.freeze();
  std::vector<std::future<std::vector<Found>>> held;
  held.reserve(50);
  for (int i = 0; i < 50; ++i) held.push_back(store.start(&Store::get, store.keys_in(0, 1)));
  EXPECT_EQ(store.swap(store.keys_in(1, 1)[0], "", "item").item, "item");
  EXPECT_EQ(held[0].wait_for(0s), std::future_status::timeout);
  first.thaw();
  for (auto& each : held) EXPECT_FALSE(each.get().at(0).has_failed);
}

TEST(MemcachedStore, AnItemThatIsTooLargeFailsAlone) {
  const MemcachedServer server;
  TestStore store(server.url());
  const std::string large = make_item(1, std::string(2'000'000, 'x'));
  const std::string small = make_item(2);
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(store.swap("a", "", large).has_failed);
  EXPECT_EQ(store.swap("a", "", small).item, header(small));
  EXPECT_TRUE(store.swap("a", header(small), large).has_failed);
  EXPECT_EQ(store.get("a").item, "") << "others would wait for the lease that it was to replace";
}

TEST(MemcachedStore, RoundsLifetimesUpAndKeepsThemWithinThirtyDays) {
  const MemcachedServer server;
  TestStore store(server.url());
  const auto stored_lifetime = [&](Duration lifetime) {
    const std::string item = make_item(lifetime.count());
    store.swap("k", header(store.get("k").item), item, lifetime);
    std::string dump;
    wait_until("the item", [&] {
      dump = server.command("lru_crawler metadump all");
      return dump.starts_with("key=");
    });
    const auto number = [&](const std::string& name) {
      return std::stod(dump.substr(dump.find(name) + name.size()));
    };
    return number(" exp=") - number(" la=");
  };
  EXPECT_NEAR(stored_lifetime(60'001ms), 62, 1);
  EXPECT_NEAR(stored_lifetime(24h * 90), 30 * 24 * 3600, 1);
}

TEST(MemcachedStore, AnErrorIsNotTakenForAbsence) {
  const test::Listener broken([](const test::Socket& socket, const auto&) {
    while (!socket.receive().empty()) socket.write("SERVER_ERROR out of memory\r\n");
  });
  TestStore store(fmt::format("memcached://127.0.0.1:{}", broken.port()));
  EXPECT_TRUE(store.get("k").has_failed);
}

TEST(MemcachedStore, NeedsVersions) {
  const MemcachedServer server({"-C"});
  EXPECT_THAT([&] { TestStore(server.url())->advice(); },
              testing::ThrowsMessage<OptionError>(HasSubstr("without -C")));
}

}  // namespace
}  // namespace levee::shared
