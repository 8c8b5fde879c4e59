#include <gmock/gmock.h>

#include <deque>
#include <future>
#include <numeric>
#include <set>
#include <string>

#include "engine/fake_source.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::start;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;
using Reading = test::NodeTest;

TEST_F(Reading, TellsWhereAnAnswerCameFromAndItsAge) {
  const auto cache = open();
  source.gate.open();
  const auto first = cache.get(1);
  EXPECT_EQ(*first, 10);
  EXPECT_EQ(first.tier(), Tier::source);
  clock->advance(3s);
  EXPECT_EQ(cache.get(1).tier(), Tier::local);
  EXPECT_EQ(cache.get(1).age(), 3s);
}

TEST_F(Reading, RemembersAnAbsentKeyForAbsentTtl) {
  const auto cache = open({}, {.absent_ttl = 5s, .jitter = 0});
  source.gate.open();
  EXPECT_TRUE(cache.get(9).absent());
  source.commit(9, 90);
  clock->advance(4999ms);
  EXPECT_TRUE(cache.get(9).absent());
  clock->advance(1ms);
  EXPECT_EQ(*cache.get(9), 90);
}

TEST_F(Reading, JitterSpreadsExpiryAndOnlyShortensIt) {
  const auto cache = open({}, {.ttl = 100s});
  source.gate.open();
  std::vector<int> keys(2000);
  std::iota(keys.begin(), keys.end(), 0);
  for (const int key : keys) source.commit(key, key);
  const auto reloaded = [&] {
    return std::ranges::count(cache.get_many(keys), Tier::source, &Result<int>::tier);
  };
  EXPECT_EQ(reloaded(), 2000);
  clock->advance(89'999ms);
  EXPECT_EQ(reloaded(), 0);
  clock->advance(5s);
  const auto early = reloaded();
  EXPECT_NEAR(static_cast<double>(early), 1000, 200);
  clock->advance(5001ms);
  EXPECT_EQ(early + reloaded(), 2000);
}

TEST_F(Reading, TheTtlRunsFromTheStartOfTheLoad) {
  const auto cache = open({}, {.ttl = 2s, .jitter = 0});
  auto slow = start(cache.get_async(1));
  source.gate.await_arrivals(1);
  clock->advance(1s);
  source.gate.open();
  EXPECT_EQ(slow.get().age(), 1s);
  clock->advance(1s);
  EXPECT_EQ(cache.get(1).tier(), Tier::source);
}

TEST_F(Reading, ABatchLoadsItsMissesInOneCall) {
  const auto cache = open();
  source.gate.open();
  std::ignore = cache.get(2);
  const auto results = cache.get_many({1, 2, 9, 3, 1});
  EXPECT_THAT(source.calls(), ElementsAre(ElementsAre(2), ElementsAre(1, 9, 3)));
  EXPECT_EQ(*results[0] + *results[1] + *results[3] + *results[4], 70);
  EXPECT_TRUE(results[2].absent());
  EXPECT_TRUE(cache.get_many(std::vector<int>()).empty());
}

TEST_F(Reading, ManyReadersOfOneKeyShareOneLoad) {
  const auto cache = open();
  std::deque<std::future<Result<int>>> readers;
  while (readers.size() < 10'000) readers.push_back(start(cache.get_async(1)));
  source.gate.open();
  for (auto& reader : readers) ASSERT_EQ(*reader.get(), 10);
  EXPECT_THAT(source.calls(), SizeIs(1));
}

TEST_F(Reading, FiftyReadersOfAFailingLoadGetFiftyErrorsAndNothingIsCached) {
  const auto cache = open();
  source.is_down = true;
  std::deque<std::future<Result<int>>> readers;
  while (readers.size() < 50) readers.push_back(start(cache.get_async(1)));
  source.gate.open();
  for (auto& reader : readers) {
    const auto result = reader.get();
    ASSERT_TRUE(result.failed());
    EXPECT_EQ(result.error().code(), ErrorCode::source);
    EXPECT_STREQ(result.error().what(), "the database is down");
  }
  EXPECT_THAT(source.calls(), SizeIs(1));
  source.is_down = false;
  EXPECT_EQ(*cache.get(1), 10);
}

TEST_F(Reading, ALoaderThatReadsItsOwnKeyFailsAtOnce) {
  std::optional<Cache<int, int>> cache;
  cache = node.cache<int, int>("loop", {}, [&](int key) { return *cache->get(key); });
  EXPECT_EQ(cache->get(1).error().code(), ErrorCode::reentrant);
}

TEST_F(Reading, ACoroutineMayBlockOnTheCacheAndDestroyTheNode) {
  const auto read = [&]() -> test::Task {
    const auto cache = open({.max_concurrency = 1});
    const std::vector keys{1, 2};
    const auto many = co_await cache.get_many_async(keys);
    EXPECT_EQ(*many[1], 20);
    EXPECT_EQ(*cache.get(3), 30);
    const auto hit = co_await cache.get_async(3, 1s);
    EXPECT_EQ(hit.tier(), Tier::local);
    node = Node();
    EXPECT_EQ(*many[0], 10);
  };
  test::Task task = read();
  source.gate.open();
  task.ended.get();
}

TEST_F(Reading, ALoaderMayDestroyTheNode) {
  auto owner = std::make_unique<Node>();
  auto reader = start(owner
                          ->cache<int, int>("last", {},
                                            [&](int key) {
                                              source.gate.pass();
                                              owner.reset();
                                              return key;
                                            })
                          .get_async(1));
  source.gate.open();
  EXPECT_EQ(*reader.get(), 1);
}

TEST_F(Reading, CallbacksOfMissesGoToTheExecutor) {
  std::promise<std::function<void()>> posted;
  node = Node({.executor = [&](std::function<void()> task) { posted.set_value(std::move(task)); }});
  const auto cache = node.cache<std::string, std::size_t>("lengths", {}, &std::string::size);
  std::size_t seen = 0;
  const auto note = [&](const Result<std::size_t>& length) { seen += *length; };
  cache.get_async("four").then(note);
  const auto task = posted.get_future().get();
  EXPECT_EQ(seen, 0U);
  task();
  cache.get_async("four").then(note);
  EXPECT_EQ(seen, 8U);
}

TEST_F(Reading, ACacheThatOutlivesItsNodeFailsItsMisses) {
  const auto cache = open({.max_concurrency = 1});
  auto running = start(cache.get_async(1));
  source.gate.await_arrivals(1);
  auto queued = start(cache.get_async(2));
  const std::jthread opener([&] {
    EXPECT_EQ(queued.get().error().code(), ErrorCode::shutdown);
    source.gate.open();
  });
  node = Node();
  EXPECT_EQ(*running.get(), 10);
  EXPECT_EQ(cache.get(3, 1s).error().code(), ErrorCode::shutdown);
}

TEST_F(Reading, BadOptionsNameTheCacheAndTheSetting) {
  open();
  const auto adding = [&](const std::string& name, const CacheOptions& options) {
    return [=, this] { node.cache<int, int>(name, options, [](int key) { return key; }); };
  };
  EXPECT_THAT(adding("numbers", {}), ThrowsMessage<OptionError>(HasSubstr("already has")));
  EXPECT_THAT(adding("a", {.ttl = 0s}), ThrowsMessage<OptionError>(HasSubstr("cache 'a': ttl")));
  EXPECT_THAT(adding("a", {.source = "dv"}), ThrowsMessage<OptionError>(HasSubstr("has db")));
  EXPECT_THAT(adding("a", {.table = "t"}), ThrowsMessage<OptionError>(HasSubstr("has a loader")));
  EXPECT_THAT(adding("a", {.memory = 250'000'000}), ThrowsMessage<OptionError>(HasSubstr("80%")));
}

}  // namespace
}  // namespace levee
