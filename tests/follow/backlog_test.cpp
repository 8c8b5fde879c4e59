#include "follow/backlog.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "follow/mysql/gtid.hpp"
#include "follow/postgres/pgoutput.hpp"

namespace levee::follow {
namespace {

Visibility all_but(std::uint64_t hidden) {
  return [hidden](const Commit& commit) { return commit.number != hidden; };
}

std::string listed(const News& news) {
  std::string keys;
  for (const auto& [watch, changed] : news.changes.by_watch()) {
    if (changed.is_whole) keys += "*";
    for (const auto& [parts, is_arrival] : changed.keys) keys += parts.at(0);
  }
  return keys;
}

TEST(Backlog, ACommitThatIsNotVisibleHoldsBackNothingButItself) {
  Backlog backlog(0);
  for (const unsigned id : {1U, 2U}) {
    backlog.open().add(0, {std::to_string(id)}, false);
    backlog.close({id});
  }
  backlog.open().add(0, {"3"}, false);
  backlog.reach(20);
  backlog.add_heartbeat(100, 20);
  const News first = backlog.publish(all_but(1));
  EXPECT_EQ(listed(first), "2");
  EXPECT_EQ(first.complete_as_of, 100);
  EXPECT_EQ(listed(backlog.publish(all_but(0))), "1");
  EXPECT_FALSE(backlog.has_changes());
}

TEST(Backlog, AHeartbeatWaitsForTheStreamAndALaterOneMayPassIt) {
  Backlog backlog(10);
  backlog.add_heartbeat(100, 30);
  EXPECT_EQ(backlog.publish(all_but(0)).complete_as_of, std::nullopt);
  backlog.add_heartbeat(200, 20);
  backlog.add_heartbeat(300, 40);
  backlog.reach(20);
  EXPECT_EQ(backlog.publish(all_but(0)).complete_as_of, 200);
}

TEST(Backlog, ANewWatchDoubtsWhatWasReadWithoutItAndNothingLater) {
  Backlog backlog(0);
  backlog.open();
  backlog.close({1});
  backlog.open();
  backlog.doubt(7);
  backlog.close({2});
  EXPECT_EQ(listed(backlog.publish(all_but(2))), "*");
  EXPECT_EQ(listed(backlog.publish(all_but(0))), "*");
  backlog.doubt(7);
  backlog.open();
  backlog.close({3});
  EXPECT_EQ(listed(backlog.publish(all_but(0))), "");
}

TEST(Changes, PastTheirLimitOnlyTheLargestBecomesWhole) {
  Changes changes;
  changes.add(1, {"kept"}, true);
  for (int i = 0; i < 1'000'000; ++i) changes.add(0, {std::to_string(i)}, false);
  EXPECT_EQ(listed({changes}), "*kept");
  EXPECT_LT(changes.bytes(), 1000U);
}

TEST(Visibility, OfASnapshotSurvivesTheWrapOfTransactionIds) {
  const Visibility is_visible =
      postgres::visibility_in("4294967290:4294967300:4294967290,4294967299");
  for (const unsigned id : {4294967000U, 4294967291U, 2U}) EXPECT_TRUE(is_visible({id})) << id;
  for (const unsigned id : {4294967290U, 3U, 4U, 900U}) EXPECT_FALSE(is_visible({id})) << id;
}

TEST(Visibility, OfGtidsMindsGapsAndTags) {
  const std::string a = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  const std::string b = "4e11fa47-71ca-11e1-9e33-c80aa9429562";
  const mysql::GtidSet set(a + ":1-5:7:tag:9,\n" + b + ":2#14");
  for (const Commit& commit : {Commit{5, a}, {7, a}, {9, a + ":tag"}, {2, b}})
    EXPECT_TRUE(set.contains(commit));
  for (const Commit& commit : {Commit{6, a}, {9, a}, {1, a + ":tag"}, {14, b}})
    EXPECT_FALSE(set.contains(commit));
  EXPECT_EQ(set.members().size(), 8U);
}

}  // namespace
}  // namespace levee::follow
