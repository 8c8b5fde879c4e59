#include <gmock/gmock.h>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "local/invariants.hpp"
#include "support/async.hpp"
#include "support/gate.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using test::Gate;
using ::testing::ElementsAre;
using Numbers = LocalCache<int, int>;

TEST(Loading, RunsOnTheCallersThreadOnceForAllCallers) {
  Numbers cache({.max_entries = 10});
  Gate gate;
  std::atomic<int> loads = 0;
  const std::jthread opener([&] {
    EXPECT_TRUE(eventually([&] { return cache.stats().misses == 8; }));
    gate.open();
  });
  test::in_parallel(8, [&](int) {
    const auto result = cache.get_or_load(1, [&, caller = std::this_thread::get_id()](int key) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      gate.pass();
      return key + ++loads;
    });
    EXPECT_EQ(*result, 2);
  });
  EXPECT_EQ(cache.stats().loads, 1U);
  EXPECT_GT(cache.stats().load_time, 0ns);
  EXPECT_EQ(cache.get_or_load(1).tier(), Tier::local);
}

TEST(Loading, AFailureReachesTheCallerAndIsNotCached) {
  Numbers cache({.max_entries = 10});
  const auto failed = cache.get_or_load(1, [](int) -> int { throw std::range_error("down"); });
  ASSERT_TRUE(failed.failed());
  EXPECT_FALSE(failed.absent());
  EXPECT_THROW(std::rethrow_exception(failed.error().cause()), std::range_error);
  EXPECT_THROW(std::ignore = static_cast<bool>(failed), Error);
  EXPECT_TRUE(cache.get_or_load(1, [](int) { return std::optional<int>(); }).absent());
  EXPECT_THAT(cache.get_or_load(1).error().what(), ::testing::HasSubstr("without a loader"));
  EXPECT_EQ(*cache.get_or_load(1, [](int) { return 5; }), 5);
  EXPECT_EQ(cache.stats().failed_keys, 2U);
  test::check_invariants(cache);
}

TEST(Loading, ABatchLoaderGetsEachMissOnce) {
  std::vector<std::vector<std::string>> batches;
  LocalCache<std::string, int> cache({.max_entries = 10},
                                     [&](const std::vector<std::string>& keys) {
                                       batches.push_back(keys);
                                       return std::map<std::string, int>{{"b", 2}, {"unasked", 9}};
                                     });
  cache.put("a", 1);
  const auto results = cache.get_or_load_many({"a", "b", "c", "b"});
  EXPECT_THAT(batches, ElementsAre(::testing::UnorderedElementsAre("b", "c")));
  EXPECT_EQ(*results[0], 1);
  EXPECT_EQ(*results[1], 2);
  EXPECT_TRUE(results[2].absent());
  EXPECT_EQ(*results[3], 2);
}

TEST(Loading, ABatchOfTheWrongLengthFailsAndAThrowingWeigherFailsOneKey) {
  LocalCache<int, int> cache({.max_weight = 10,
                              .weigher = [](int key, int) -> std::size_t {
                                if (key == 2) throw std::range_error("weigher");
                                return 1;
                              }},
                             [](std::span<const int>) { return std::vector<int>{7, 7}; });
  EXPECT_THAT(cache.get_or_load(1).error().what(), ::testing::HasSubstr("2 answers for 1 keys"));
  const auto results = cache.get_or_load_many({1, 2});
  EXPECT_EQ(*results[0], 7);
  EXPECT_TRUE(results[1].failed());
  test::check_invariants(cache);
}

TEST(Loading, ALoaderMayReadOtherKeysButNotItsOwn) {
  std::unique_ptr<Numbers> cache;
  cache = std::make_unique<Numbers>(Numbers::Options{.max_entries = 100}, [&](int n) {
    if (n < 0) return *cache->get_or_load(n);
    return n < 2 ? n : *cache->get_or_load(n - 1) + *cache->get_or_load(n - 2);
  });
  // The second key waits behind the first, whose loader needs it.
  EXPECT_EQ(*cache->get_or_load_many({30, 29})[0], 832'040);
  EXPECT_EQ(cache->stats().loads, 31U);
  EXPECT_EQ(cache->get_or_load(-1).error().code(), ErrorCode::reentrant);
}

TEST(Loading, CanBeAwaited) {
  Numbers cache({.max_entries = 10}, [](int key) { return key * 10; });
  const auto read = [&]() -> test::Task {
    const auto one = co_await cache.get_or_load_async(1);
    EXPECT_EQ(*one, 10);
    const std::vector keys{1, 2};
    const auto many = co_await cache.get_or_load_many_async(keys);
    EXPECT_EQ(many[0].tier(), Tier::local);
    EXPECT_EQ(*many[1], 20);
  };
  read().ended.get();
}

/// A write that races with a load or a refresh, and what the key must hold afterwards.
struct Race {
  std::function<void(Numbers&)> write;
  int expected;
};

class Racing : public ::testing::TestWithParam<Race> {};
INSTANTIATE_TEST_SUITE_P(
    Writes, Racing,
    ::testing::Values(Race{[](Numbers& cache) { cache.erase(1); }, 0},
                      Race{[](Numbers& cache) { cache.clear(); }, 0},
                      Race{[](Numbers& cache) { cache.put(1, 5); }, 5},
                      Race{[](Numbers& cache) { cache.compute(1, [](auto) { return 6; }); }, 6}),
    [](const auto& test_case) { return std::to_string(test_case.index); });

TEST_P(Racing, AWriteDisownsALoadOrARefresh) {
  for (const bool is_refresh : {false, true}) {
    const auto clock = std::make_shared<ManualClock>();
    Gate gate;
    Numbers cache({.max_entries = 10, .refresh_after = 1s, .clock = clock}, [&](int) {
      gate.pass();
      return 99;
    });
    if (is_refresh) cache.put(1, 1);
    clock->advance(1s);
    auto first = test::start(cache.get_or_load_async(1));
    gate.await_arrivals(1);
    GetParam().write(cache);
    gate.open();
    EXPECT_EQ(*first.get(), is_refresh ? 1 : 99);
    detail::Inspector::finish_loads(cache);
    EXPECT_EQ(cache.peek(1).value_or(0), GetParam().expected);
    test::check_invariants(cache);
  }
}

TEST(Refresh, RunsOneAtATimeWhileReadsKeepHitting) {
  const auto clock = std::make_shared<ManualClock>();
  std::array<Gate, 4> gates;
  std::atomic<int> version = 0;
  Numbers cache({.max_entries = 10, .refresh_after = 100ms, .clock = clock}, [&](int) {
    const int next = ++version;
    gates.at(next).pass();
    return next;
  });
  cache.put(1, 0);
  for (int next = 1; next <= 3; ++next) {
    for (int tick = 0; tick < 5; ++tick) {
      clock->advance(100ms);
      EXPECT_EQ(*cache.get(1), next - 1);
      gates.at(next).await_arrivals(1);
    }
    EXPECT_EQ(version, next);
    gates.at(next).open();
    ASSERT_TRUE(eventually([&] { return *cache.peek(1) == next; }));
  }
}

TEST(Refresh, AFailureKeepsTheValueAndAnAbsenceRemovesIt) {
  const auto clock = std::make_shared<ManualClock>();
  std::atomic<bool> is_down = true;
  Numbers cache({.max_entries = 10, .refresh_after = 1s, .clock = clock}, [&](int) {
    if (is_down) throw std::runtime_error("down");
    return std::optional<int>();
  });
  cache.put(1, 1);
  clock->advance(1s);
  EXPECT_TRUE(
      eventually([&] { return cache.get(1).has_value() && cache.stats().failed_keys > 2; }));
  is_down = false;
  EXPECT_TRUE(eventually([&] { return !cache.get(1); }));
}

TEST(Refresh, AReaderWhoFindsTheEntryExpiredJoinsIt) {
  const auto clock = std::make_shared<ManualClock>();
  Gate gate;
  Numbers cache({.max_entries = 10, .ttl = 2s, .refresh_after = 1s, .clock = clock}, [&](int) {
    gate.pass();
    return 2;
  });
  cache.put(1, 1);
  clock->advance(1s);
  EXPECT_EQ(*cache.get(1), 1);
  clock->advance(1s);
  auto reader = test::start(cache.get_or_load_async(1));
  gate.open();
  EXPECT_EQ(*reader.get(), 2);
  EXPECT_EQ(cache.stats().loads, 1U);
}

TEST(Loading, DestroyingTheCacheAnswersEveryReader) {
  std::vector<std::future<Result<int>>> readers;
  {
    const Numbers cache({.max_entries = 10}, [](int key) { return key; });
    for (int key = 0; key < 500; ++key)
      readers.push_back(test::start(cache.get_or_load_async(key)));
  }
  for (int key = 0; auto& reader : readers) {
    ASSERT_EQ(reader.wait_for(0s), std::future_status::ready);
    const Result<int> result = reader.get();
    EXPECT_TRUE(result.failed() ? result.error().code() == ErrorCode::shutdown : *result == key);
    ++key;
  }
}

TEST(Loading, ALoaderMayDropTheCachesLastOwner) {
  Gate gate;
  std::unique_ptr<Numbers> cache;
  cache = std::make_unique<Numbers>(Numbers::Options{.max_entries = 10}, [&](int key) {
    gate.pass();
    cache.reset();
    return key;
  });
  auto reader = test::start(cache->get_or_load_async(1));
  gate.open();
  EXPECT_EQ(*reader.get(), 1);
}

TEST(Loading, ACallbackThatThrowsDoesNotEndTheProcess) {
  const Numbers cache({.max_entries = 10}, [](int) -> int { throw std::range_error("down"); });
  std::promise<void> called;
  cache.get_or_load_async(1).then([&](const Result<int>& result) {
    called.set_value();
    EXPECT_EQ(*result, 0);
  });
  called.get_future().get();
}

TEST(Refresh, AKeyThatCannotBeCopiedJustThenStillHits) {
  struct Key {
    explicit Key(const bool* flag) : is_fragile(flag) {}
    Key(const Key& other) : is_fragile(other.is_fragile) {
      if (*is_fragile) throw std::range_error("copy");
    }
    bool operator==(const Key&) const = default;
    const bool* is_fragile;
  };
  struct Constant {
    std::size_t operator()(const Key& /*key*/) const { return 1; }
  };
  const auto clock = std::make_shared<ManualClock>();
  bool is_fragile = false;
  const Key key(&is_fragile);
  LocalCache<Key, int, Constant> cache({.max_entries = 10, .refresh_after = 1s, .clock = clock},
                                       [](const Key&) { return 2; });
  cache.put(key, 1);
  clock->advance(1s);
  is_fragile = true;
  EXPECT_EQ(*cache.get(key), 1);
  is_fragile = false;
  EXPECT_TRUE(eventually([&] { return *cache.get(key) == 2; }));
}

}  // namespace
}  // namespace levee
