#include "follow/damper.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace levee::follow {
namespace {

TEST(Damper, AKeyThatKeepsChangingPassesOnceAWindowAndAQuietOneAtOnce) {
  Damper<int> damper(Duration(400));
  std::vector<Instant> passed;
  for (Instant now = 0; now < 1000; ++now) {
    if (!damper.release(now).empty()) passed.push_back(now);
    if (damper.admit(1, now, now)) passed.push_back(now);
  }
  EXPECT_THAT(passed, testing::ElementsAre(0, 1, 2, 400, 800));
  EXPECT_TRUE(damper.admit(2, 1000, 1000));
  EXPECT_THAT(damper.release(1200), testing::ElementsAre(1));
  EXPECT_THAT(damper.release(1600), testing::IsEmpty());
  EXPECT_TRUE(damper.admit(1, 1600, 1600));
}

TEST(Damper, EveryChangeIsAppliedWithinAWindowAndNoProofPassesIt) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& steps) {
    Damper<int> damper(Duration(20));
    std::map<int, Instant> unapplied;
    Instant now = 0;
    for (const std::uint8_t step : steps) {
      const int key = step % 3;
      if (damper.admit(key, now, now - 1)) {
        unapplied.erase(key);
      } else {
        unapplied.emplace(key, now);
      }
      now += step / 64;
      for (const int due : damper.release(now)) unapplied.erase(due);
      for (const auto& held : unapplied) {
        RC_ASSERT(now - held.second < 20);
        RC_ASSERT(damper.limit(now) < held.second);
      }
      if (unapplied.empty()) RC_ASSERT(damper.limit(now) == now);
    }
  }));
}

}  // namespace
}  // namespace levee::follow
