#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <random>

#include "guard/budget.hpp"

namespace levee::guard {
namespace {

struct Batched {
  std::size_t size;
  bool is_one_query = true;
  [[nodiscard]] std::size_t max_batch() const { return size; }
  [[nodiscard]] bool reads_sets() const { return is_one_query; }
};
using Queue = Budget<Batched, int>;

/// A budget's workers, each of which is starting, gathering or in a call.
struct Crew {
  Crew(std::size_t permits, std::optional<Rate> rate) : budget(permits, 100'000, rate) {}

  void take_next() {
    const std::size_t needed = budget.waiting(Rank::low);
    auto batch = budget.next(now);
    if (!batch) return;
    EXPECT_TRUE(batch->rank != Rank::background || needed == 0);
    EXPECT_FALSE(batch->jobs.empty());
    queries.insert(queries.end(), batch->cache->is_one_query ? 1 : batch->jobs.size(), now);
    batch->jobs.clear();
    calls.push_back(*batch);
  }
  void go_on() { budget.begin_gathering() ? void(++gathering) : take_next(); }
  void begin() {
    if (starting == 0) return;
    --starting;
    go_on();
  }
  void end_call() {
    if (calls.empty()) return;
    starting += budget.finish(calls.front(), false, now);
    calls.pop_front();
    go_on();
  }
  void end_pause() {
    if (gathering == 0) return;
    --gathering;
    starting += budget.end_gathering(now);
    take_next();
  }
  void advance(Instant span) {
    const bool is_due = budget.next_event(now) <= now + span;
    now += span;
    if (is_due) starting += budget.resume(now);
  }
  void settle() {
    while (starting + gathering > 0) starting > 0 ? begin() : end_pause();
  }
  [[nodiscard]] std::size_t size() const { return starting + gathering + calls.size(); }

  Queue budget;
  Instant now = 0;
  std::size_t starting = 0, gathering = 0;
  std::deque<Queue::Batch> calls;
  std::vector<Instant> queries;
};

/// `check` is called after each random step.
void work(Crew& crew, std::array<Batched, 3>& caches, std::mt19937& random, unsigned ranks,
          auto check) {
  for (int step = 0; step < 100 && !testing::Test::HasFailure(); ++step) {
    const auto action = random() % 6;
    if (action == 0) crew.begin();
    if (action == 1) crew.end_call();
    if (action == 2) crew.end_pause();
    if (action == 3) crew.advance(static_cast<Instant>(random() % 200));
    if (action > 3) {
      const std::size_t keys = random() % 4 == 0 ? 1 + random() % 12 : 1;
      const auto rank = static_cast<Rank>(random() % ranks);
      crew.starting +=
          crew.budget
              .admit({&caches.at(random() % 3), rank, std::vector<int>(keys), detail::never},
                     crew.now)
              .new_workers;
    }
    check();
  }
}

TEST(Gathering, StrandsNoKeyAndKeepsTheBudget) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::size_t permits = 1 + random() % 8;
    std::array<Batched, 3> caches{{{1 + random() % 8}, {8}, {256}}};
    Crew crew(permits, std::nullopt);
    work(crew, caches, random, 1, [&] {
      ASSERT_LE(crew.size(), permits);
      ASSERT_TRUE(crew.budget.waiting() == 0 || crew.size() > 0);
    });
    // With every call hanging, no key waits beside a free permit.
    crew.settle();
    ASSERT_TRUE(crew.budget.waiting() == 0 || crew.calls.size() == permits);
  }
}

TEST(Gathering, KeepsTheRateAndTheRanksAndStillGetsToEveryKey) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::size_t permits = 1 + random() % 8;
    const std::size_t rate = 1 + random() % (seed % 2 == 0 ? 10 : 300);
    std::array<Batched, 3> caches{{{1 + random() % 8}, {8, false}, {256}}};
    Crew crew(permits, Rate::at_most(rate));
    crew.budget.set_concurrency(permits, 1 + random() % permits);
    work(crew, caches, random, 4, [&] {
      ASSERT_LE(crew.size(), permits);
      ASSERT_LE(std::ranges::count(crew.calls, Rank::background, &Queue::Batch::rank),
                std::max<std::size_t>(1, permits / 2));
    });
    while (crew.budget.waiting() > 0) {
      ASSERT_TRUE(crew.size() > 0 || crew.budget.next_event(crew.now) != detail::never);
      if (crew.size() == 0) crew.advance(crew.budget.next_event(crew.now) - crew.now);
      crew.settle();
      crew.end_call();
    }
    for (std::size_t i = rate; i < crew.queries.size(); ++i)
      ASSERT_GE(crew.queries[i] - crew.queries[i - rate], 1000);
  }
}

}  // namespace
}  // namespace levee::guard
