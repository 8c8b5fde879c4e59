#include <gmock/gmock.h>

#include <deque>
#include <future>

#include "engine/fake_source.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::start;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using Budget = test::NodeTest;

TEST_F(Budget, MissesThatArriveWhileTheSourceIsBusyShareOneCall) {
  const auto cache = open({.max_concurrency = 2});
  std::deque<std::future<Result<int>>> readers;
  for (int key = 0; key < 100; ++key) {
    readers.push_back(start(cache.get_async(key)));
    if (key < 2) source.gate.await_arrivals(key + 1);
  }
  EXPECT_THAT(source.calls(), SizeIs(2));
  source.gate.open();
  for (auto& reader : readers) EXPECT_FALSE(reader.get().failed());
  EXPECT_THAT(source.calls(), ElementsAre(SizeIs(1), SizeIs(1), SizeIs(98)));
}

TEST_F(Budget, AFullQueueRefusesAtOnce) {
  const auto cache = open({.max_concurrency = 1, .max_queue = 1});
  auto running = start(cache.get_async(1));
  source.gate.await_arrivals(1);
  auto queued = start(cache.get_async(2));
  const auto refused = cache.get(3);
  EXPECT_EQ(refused.error().code(), ErrorCode::overloaded);
  EXPECT_THAT(refused.error().what(), HasSubstr("max_queue"));
  source.gate.open();
  EXPECT_EQ(*queued.get(), 20);
  EXPECT_EQ(*cache.get(3), 30);
}

TEST_F(Budget, WhatAnIdleSourceTakesAtOnceDoesNotCountAsWaiting) {
  const auto cache = open({.max_queue = 1});
  source.gate.open();
  EXPECT_EQ(std::ranges::count_if(cache.get_many({1, 2, 3, 4, 5}), &Result<int>::failed), 0);
}

TEST_F(Budget, ALoaderThatReadsOtherKeysOfItsSourceLoadsThemUnderItsOwnPermit) {
  open({.max_concurrency = 1});
  std::optional<Cache<int, int>> sums;
  sums = node.cache<int, int>("sums", {.source = "db"}, [&](int n) {
    if (n < 0) return *sums->get(-3 - n);  // -1 and -2 need each other
    return n == 0 ? 0 : n + *sums->get(n - 1);
  });
  EXPECT_EQ(*sums->get_many({10, 9, 8})[0], 55);
  EXPECT_EQ(sums->stats().loads, 11U);
  EXPECT_EQ(sums->get(-1).error().code(), ErrorCode::reentrant);
}

TEST_F(Budget, TimedOutCallsKeepTheirPermitsUntilTheyReturnAndThenAllComeBack) {
  const auto cache = open({.max_concurrency = 2, .timeout = 1s});
  std::deque<std::future<Result<int>>> readers;
  for (int key = 1; key <= 4; ++key) {
    readers.push_back(start(cache.get_async(key)));
    source.gate.await_arrivals(std::min(key, 2));
  }
  clock->advance(1s);
  for (const ErrorCode code :
       {ErrorCode::source, ErrorCode::source, ErrorCode::overloaded, ErrorCode::overloaded}) {
    EXPECT_EQ(readers.front().get().error().code(), code);
    readers.pop_front();
  }
  auto still_shed = start(cache.get_async(5));
  clock->advance(1s);
  EXPECT_EQ(still_shed.get().error().code(), ErrorCode::overloaded);
  EXPECT_THAT(source.calls(), SizeIs(2));

  source.commit(1, 11);
  source.gate.open();
  EXPECT_EQ(*cache.get(1), 11) << "the late result was stored";

  test::Gate both;
  const auto sibling = node.cache<int, int>("sibling", {.source = "db"}, [&](int key) {
    both.pass();
    return key;
  });
  auto pair = start(sibling.get_many_async(std::vector{1, 2}));
  both.await_arrivals(2);
  both.open();
  EXPECT_EQ(*pair.get()[1], 2);
}

TEST_F(Budget, AReaderWhoGivesUpFailsNobodyElse) {
  const auto cache = open();
  auto hasty = start(cache.get_async(1, 100ms));
  auto patient = start(cache.get_async(1));
  source.gate.await_arrivals(1);
  clock->advance(100ms);
  EXPECT_EQ(hasty.get().error().code(), ErrorCode::deadline);
  source.gate.open();
  EXPECT_EQ(*patient.get(), 10);
  EXPECT_EQ(cache.get(1).tier(), Tier::local);
}

TEST_F(Budget, ABatchThatGivesUpKeepsTheAnswersThatItHas) {
  const auto cache = node.cache<int, int>("some_slow", {}, [&](int key) {
    if (key == 2) source.gate.pass();
    return key;
  });
  std::ignore = cache.get(1);
  const auto results = cache.get_many({1, 2}, 1ms);
  EXPECT_EQ(*results[0], 1);
  EXPECT_EQ(results[1].error().code(), ErrorCode::deadline);
}

TEST_F(Budget, ASlowSourceDelaysNoOther) {
  const auto slow = open({.max_concurrency = 1});
  auto stuck = start(slow.get_async(1));
  source.gate.await_arrivals(1);
  const auto quick = node.cache<int, int>("quick", {}, [](int key) { return key; });
  EXPECT_EQ(*quick.get(7), 7);
}

TEST_F(Budget, CachesOfOneSourceTakeTurns) {
  open({.max_concurrency = 1});
  std::vector<int> order;
  const auto record = [&](int key) {
    source.gate.pass();
    order.push_back(key);
    return key;
  };
  const auto busy = node.cache<int, int>("busy", {.source = "db"}, record);
  const auto quiet = node.cache<int, int>("quiet", {.source = "db"}, record);
  auto many = start(busy.get_many_async(std::vector{1, 2, 3, 4}));
  source.gate.await_arrivals(1);
  auto one = start(quiet.get_async(9));
  source.gate.open();
  many.wait();
  EXPECT_THAT(order, ElementsAre(1, 2, 9, 3, 4));
}

}  // namespace
}  // namespace levee
