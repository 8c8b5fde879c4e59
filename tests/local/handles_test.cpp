#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "local/invariants.hpp"
#include "support/async.hpp"
#include "support/gate.hpp"

namespace levee {
namespace {

/// Each value is a copy of one pointer, whose count says how many values are alive.
class Handles : public ::testing::Test {
 protected:
  using Token = std::shared_ptr<int>;
  [[nodiscard]] long alive() const { return token.use_count() - 1; }

  Token token = std::make_shared<int>(7);
};

TEST_F(Handles, KeepOnlyTheirOwnEntries) {
  LocalCache<int, Token> cache({.max_entries = 100});
  test::sweep_only_on_request(cache);
  std::vector<Handle<Token>> held;  // far more than a thread has hazards
  for (int key = 0; key < 50; ++key) {
    cache.put(key, token);
    held.push_back(cache.get(key));
  }
  cache.clear();
  for (int key = 100; key < 20'000; ++key) {
    cache.put(key, token);
    ASSERT_LT(alive(), 300);
  }
  cache.clear();
  cache.clean_up();
  EXPECT_EQ(alive(), 50);
  for (const auto& handle : held) EXPECT_EQ(**handle, 7);
  held.clear();
  cache.clean_up();
  EXPECT_EQ(alive(), 0);
}

TEST_F(Handles, OutliveTheirCacheAndTheirThread) {
  Handle<Token> moved;
  Handle<Token> copied;
  {
    LocalCache<int, Token> cache({.max_entries = 100});
    for (int key = 0; key < 10; ++key) cache.put(key, token);
    test::in_parallel(1, [&](int) {
      moved = cache.get(1);
      const auto original = cache.get(2);
      copied = original;
    });
    // The next thread inherits the record in which `moved` still has its hazard.
    test::in_parallel(1, [&](int) { EXPECT_TRUE(cache.get(3)); });
  }
  EXPECT_EQ(alive(), 2);
  EXPECT_EQ(**moved + **copied, 14);
  moved = copied = {};
  EXPECT_TRUE(test::eventually([&] { return alive() == 0; }));
}

TEST_F(Handles, AnIdleThreadHoldsNothingBack) {
  LocalCache<int, Token> cache({.max_entries = 100'000});
  test::Gate idle;
  const std::jthread writer([&] {
    for (int i = 0; i < 10; ++i) cache.put(1, token);
    std::ignore = cache.get(1);
    cache.erase(1);
    idle.pass();
  });
  idle.await_arrivals(1);
  EXPECT_TRUE(test::eventually([&] { return alive() == 0; }));
  idle.open();
}

TEST_F(Handles, ThreadsThatComeAndGoReuseTheirRecordsAndKeepTheirCounts) {
  LocalCache<int, Token> cache({.max_entries = 100});
  std::uint32_t highest_index = 0;
  for (int key = 0; key < 300; ++key) {
    test::in_parallel(1, [&](int) {
      cache.put(key, token);
      EXPECT_TRUE(cache.get(key));
      highest_index = std::max(highest_index, detail::this_thread().index);
    });
  }
  EXPECT_LT(highest_index, 100U);
  EXPECT_EQ(cache.stats().hits, 300U);
  test::check_invariants(cache);
  EXPECT_EQ(alive(), 100);
}

TEST_F(Handles, AValuesDestructorMayUseTheCache) {
  LocalCache<int, std::shared_ptr<void>> cache({.max_entries = 100});
  test::sweep_only_on_request(cache);
  cache.put(2, token);
  cache.put(1, std::shared_ptr<void>(nullptr, [&](void*) { cache.erase(2); }));
  cache.erase(1);
  cache.clean_up();
  EXPECT_FALSE(cache.get(2));
}

}  // namespace
}  // namespace levee
