#include <gtest/gtest.h>

#include <array>
#include <random>

#include "guard/budget.hpp"

namespace levee::guard {
namespace {

struct Batched {
  std::size_t size;
  [[nodiscard]] std::size_t max_batch() const { return size; }
};

/// A budget's workers, each of which is starting, gathering or in a call.
struct Crew {
  explicit Crew(std::size_t permits) : budget(permits, 100'000) {}

  void take_next() {
    if (const auto batch = budget.next()) {
      ++calling;
      waiting -= batch->jobs.size();
    }
  }
  void go_on(std::size_t& stage) {
    if (stage == 0) return;
    --stage;
    budget.begin_gathering() ? void(++gathering) : take_next();
  }
  void end_pause() {
    if (gathering == 0) return;
    --gathering;
    starting += budget.end_gathering();
    take_next();
  }
  [[nodiscard]] std::size_t size() const { return starting + gathering + calling; }

  Budget<Batched, int> budget;
  std::size_t starting = 0, gathering = 0, calling = 0, waiting = 0;
};

TEST(Gathering, StrandsNoKeyAndKeepsTheBudget) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::size_t permits = 1 + random() % 8;
    std::array<Batched, 3> caches{{{1 + random() % 8}, {8}, {256}}};
    Crew crew(permits);
    for (int step = 0; step < 100; ++step) {
      const auto action = random() % 5;
      if (action == 0) crew.go_on(crew.starting);
      if (action == 1) crew.go_on(crew.calling);
      if (action == 2) crew.end_pause();
      if (action > 2) {
        const std::size_t keys = random() % 4 == 0 ? 1 + random() % 12 : 1;
        crew.waiting += keys;
        crew.starting +=
            crew.budget.admit(caches.at(random() % 3), std::vector<int>(keys), step).new_workers;
      }
      ASSERT_LE(crew.size(), permits);
      ASSERT_TRUE(crew.waiting == 0 || crew.size() > 0);
    }
    // With every call hanging, no key waits beside a free permit.
    while (crew.starting + crew.gathering > 0)
      crew.starting > 0 ? crew.go_on(crew.starting) : crew.end_pause();
    ASSERT_TRUE(crew.waiting == 0 || crew.calling == permits);
  }
}

}  // namespace
}  // namespace levee::guard
