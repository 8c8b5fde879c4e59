#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "local/invariants.hpp"
#include "support/gate.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;

class Expiry : public ::testing::Test {
 protected:
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
};

TEST_F(Expiry, AfterWriteIsExactAndReadsDoNotExtendIt) {
  LocalCache<int, int> cache({.max_entries = 10, .ttl = 10s, .clock = clock});
  cache.put(1, 1);
  clock->advance(9999ms);
  EXPECT_TRUE(cache.get(1));
  clock->advance(1ms);
  EXPECT_FALSE(cache.get(1));
  EXPECT_FALSE(cache.erase(1));
  EXPECT_EQ(cache.stats().expirations, 1U);
}

TEST_F(Expiry, AfterAccessIsExtendedByGetsUpToTheTtl) {
  LocalCache<int, int> cache({.max_entries = 10, .ttl = 10s, .idle_ttl = 4s, .clock = clock});
  cache.put(1, 1);
  cache.put(2, 2);
  for (int step = 1; step <= 3; ++step) {
    clock->advance(3s);
    cache.clean_up();
    EXPECT_TRUE(cache.get(1));
    EXPECT_EQ(cache.peek(2).has_value(), step == 1);
  }
  clock->advance(1s);
  EXPECT_FALSE(cache.get(1));
}

TEST_F(Expiry, PerEntryFollowsTheLatestValue) {
  LocalCache<int, Duration> cache(
      {.max_entries = 10, .ttl_by = [](int, Duration life) { return life; }, .clock = clock});
  cache.put(1, 1h);
  cache.put(1, 5s);
  cache.put(2, Duration::max());
  cache.put(3, -1s);
  EXPECT_FALSE(cache.get(3));
  clock->advance(5s);
  cache.clean_up();
  EXPECT_EQ(cache.size(), 1U);
  clock->advance(24h * 365 * 50);
  EXPECT_TRUE(cache.get(2));
}

TEST_F(Expiry, TheWheelSweepsEachEntryOnTimeOverManyTurnsAndSplits) {
  LocalCache<int, int> cache(
      {.max_entries = 100'000, .ttl_by = [](int key, int) { return key * 100ms; }, .clock = clock});
  for (int key = 1; key <= 10'000; ++key) cache.put(key, key);
  for (std::size_t left = 10'000; left > 0;) {
    const std::size_t step = left % 3 == 0 ? std::min<std::size_t>(left, 901) : 1 + left % 7 / 2;
    clock->advance(step * 100ms);
    cache.clean_up();
    ASSERT_EQ(cache.size(), left -= step);
  }
}

TEST_F(Expiry, TheBackgroundThreadSweepsWhatNobodyTouches) {
  std::atomic<int> expired = 0;
  LocalCache<int, int> cache(
      {.max_entries = 100'000,
       .ttl = 1min,
       .on_removal = [&](int, int,
                         RemovalCause cause) { expired += cause == RemovalCause::expired; },
       .clock = clock});
  for (int key = 0; key < 1001; ++key) cache.put(key, key);
  clock->advance(1min);
  EXPECT_TRUE(test::eventually([&] { return expired == 1001; }));
  test::check_invariants(cache);
}

TEST_F(Expiry, ACleanUpNeitherWaitsForAListenerNorIsUpsetByOneThatAsksForAnother) {
  test::Gate listener;
  std::unique_ptr<LocalCache<int, int>> cache;
  std::atomic<int> heard = 0;
  cache = std::make_unique<LocalCache<int, int>>(
      LocalCache<int, int>::Options{.max_entries = 100'000,
                                    .ttl_by = [](int key, int) { return 1s + key % 3 * 1s; },
                                    .on_removal =
                                        [&](int, int, RemovalCause) {
                                          if (++heard == 1) listener.pass();
                                          if (heard % 500 == 0) cache->clean_up();
                                        },
                                    .clock = clock});
  for (int key = 0; key < 10'000; ++key) cache->put(key, key);
  clock->advance(5s);
  listener.await_arrivals(1);  // the background thread, in the middle of its turn
  cache->clean_up();
  EXPECT_EQ(cache->size(), 0U);
  listener.open();
  test::check_invariants(*cache);
  EXPECT_EQ(heard, 10'000);
}

TEST_F(Expiry, AListenerMayDropTheCachesLastOwner) {
  std::atomic<int> expired = 0;
  for (int round = 1; round <= 2; ++round) {
    const auto owner = std::make_shared<std::unique_ptr<LocalCache<int, int>>>();

    *owner = std::make_unique<LocalCache<int, int>>(
        LocalCache<int, int>::Options{.max_entries = 10,
                                      .ttl = 1s,
                                      .on_removal =
                                          [&, slot = owner.get()](int, int, RemovalCause) {
                                            slot->reset();
                                            ++expired;
                                          },
                                      .clock = clock});
    (*owner)->put(1, 1);
    clock->advance(1s);
    ASSERT_TRUE(test::eventually([&] { return expired == round; }));
  }
}

TEST_F(Expiry, AWriterThatWaitedForAComputeGoesByTheTimeAfterItsWait) {
  LocalCache<int, int> cache({.max_entries = 10, .ttl = 1s, .clock = clock});
  std::jthread waiter;
  cache.compute(1, [&](const int*) {
    const auto started = std::make_shared<std::atomic<bool>>();
    waiter = std::jthread([&, started] {
      *started = true;
      cache.put(1, 2);
    });
    EXPECT_TRUE(test::eventually([&] { return started->load(); }));
    for (int i = 0; i < 1000; ++i) std::this_thread::yield();
    clock->advance(1s);
    return 1;
  });
  waiter.join();
  EXPECT_EQ(cache.get(1).value_or(0), 2);
}

TEST(SystemClock, HasABoundThatItNeverReaches) {
  for (int i = 0; i < 1'000'000; ++i) {
    const detail::Instant now = detail::read_clock(nullptr);
    ASSERT_GT(detail::clock_bound(), now);
  }
}

TEST(SystemClock, ExpiresEntries) {
  LocalCache<int, int> cache({.max_entries = 10, .ttl = 1ms});
  cache.put(1, 1);
  EXPECT_TRUE(test::eventually([&] { return !cache.get(1); }));
}

}  // namespace
}  // namespace levee
