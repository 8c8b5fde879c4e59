#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "hot/model_group.hpp"
#include "text/bytes.hpp"

namespace levee::hot {
namespace {

using namespace std::chrono_literals;
using testing::Contains;

TEST(Counting, NoKeyUnderTheThresholdIsFoundAndNoneClearlyOverItIsMissed) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::size_t nodes = 1 + random() % 12;
    const auto threshold = static_cast<std::uint32_t>(20 + random() % 300);
    ModelGroup group(nodes, {threshold, 1s, 1min});
    std::map<std::string, std::deque<Instant>> times;
    std::set<std::string> found;
    std::set<std::string> due;
    for (int tick = 0; tick < 300; ++tick) {
      for (std::uint32_t key = 0; key < 12; ++key) {
        // From half the threshold to over it, steadily or in bursts, evenly or mostly on one node.
        const std::string name = std::to_string(key);
        const bool bursts = key % 3 == 0;
        const double mean = threshold * (0.5 + 0.09 * key) / (bursts ? 4 : 100);
        for (int reads = bursts && tick % 25 != 0 ? 0 : std::poisson_distribution(mean)(random);
             reads > 0; --reads) {
          group.read(key % 2 == 0 || random() % 8 == 0 ? random() % nodes : 0, name);
          times[name].push_back(group.now);
        }
      }
      for (const std::string& key : group.tick(10ms)) {
        ASSERT_GE(std::ranges::count_if(times[key],
                                        [&](Instant time) { return time >= group.now - 1000; }),
                  threshold)
            << key;
        found.insert(key);
      }
      for (auto& [key, recent] : times) {
        while (!recent.empty() && recent.front() < group.now - 1000) recent.pop_front();
        if (recent.size() >= threshold + threshold / 4 && due.insert(key).second) {
          ASSERT_THAT(found, Contains(key));
        }
      }
    }
    ASSERT_FALSE(due.empty());
  }
}

TEST(Counting, WhatANodeReportedCountsAfterItHasGone) {
  ModelGroup group(3, {90, 1s, 1min});
  for (std::size_t node = 0; node < 3; ++node) {
    for (int read = 0; read < 30; ++read) group.read(node, "key");
    EXPECT_EQ(group.tick(100ms).size(), node == 2 ? 1 : 0);
    group.restart(node);
  }
}

TEST(Counting, AFloodOfDistinctKeysHidesNoHotOneAndTakesBoundedMemory) {
  // In so large a group every read is worth reporting.
  for (const std::uint32_t threshold : {10U, 200U}) {
    ModelGroup group(1, {threshold, 10s, 1min});
    std::set<std::string> found;
    for (std::uint32_t step = 0; step < 300'000; ++step) {
      group.read(0, std::to_string(step));
      if (step % (300'000 / (threshold * 3 / 2)) == 0) group.read(0, "hot");
      if (step % 400 != 399) continue;
      for (std::string& key : group.tick(10ms)) found.insert(std::move(key));
      ASSERT_LE(group.adder.size(), Adder::most_keys);
    }
    EXPECT_THAT(found, testing::ElementsAre("hot")) << threshold;
  }
}

TEST(Counting, ReadsCountTheSameTogetherAsOneByOne) {
  const Terms terms{60, 100ms, 1min};
  const auto name = [](std::uint64_t hash) { return std::optional(std::to_string(hash)); };
  std::mt19937 random(1);
  Counter singly;
  Counter together;
  std::size_t named = 0;
  for (Instant now = 0; now < 1000; now += 10) {
    std::vector<std::uint64_t> hashes(random() % 6000);
    // Some sets have more keys than ways.
    for (std::uint64_t& hash : hashes) hash = 1 + random() % 700 + (random() % 40 / 6 << 32U);
    for (const std::uint64_t hash : hashes)
      singly.count(hash, now, terms, [&] { return name(hash); });
    together.count_all(hashes, now, terms, name);
    const std::vector<Reads> reads = singly.take();
    ASSERT_EQ(together.take(), reads);
    named += reads.size();
  }
  EXPECT_GT(named, 1000);
}

TEST(Counting, ReadsThatComeOutOfOrderAddUpUnderTheLongestWindow) {
  Counter counter;
  for (const Instant time : {10, 9, 10, 8})
    counter.count(7, time, {40, 1h}, [] { return std::optional("key"); });
  EXPECT_THAT(counter.take(), testing::ElementsAre(testing::Field(&Reads::count, 4)));
}

TEST(Counting, TheReadsOfARestingKeyAreDropped) {
  Counter counter;
  const auto report = [&](Instant now, int reads, Instant rests_until) {
    while (reads-- > 0) counter.count(7, now, {10, 1s}, [] { return std::optional("key"); });
    const auto all = counter.take(now, [&](const std::string&) { return rests_until; });
    return all.empty() ? 0 : all[0].count;
  };
  EXPECT_EQ(report(0, 20, 5000), 20);
  EXPECT_EQ(report(4999, 30, 0), 0);
  EXPECT_EQ(report(5000, 4, 9000), 4);
  EXPECT_EQ(report(5010, 30, 0), 0);
  counter.end_rests();
  EXPECT_EQ(report(5020, 5, 0), 5);
}

TEST(Rules, AKeyGoesByItsOwnRuleOrTheLongestPrefix) {
  Rules rules({{.prefix = "", .threshold = 9},
               {.prefix = "a:", .threshold = 5, .window = 2s},
               {.prefix = "a:b", .threshold = 0},
               {.key = "a:b1", .threshold = 7}});
  const auto thresholds = [&] {
    return std::array{rules.terms_for("x").threshold, rules.terms_for("a:1").threshold,
                      rules.terms_for("a:b2").threshold, rules.terms_for("a:b1").threshold};
  };
  EXPECT_THAT(thresholds(), testing::ElementsAre(9, 5, 0, 7));
  EXPECT_EQ(rules.loosest_under("a"), (Terms{5, 2s}));
  EXPECT_EQ(rules.loosest_under("a:b").threshold, 7);
  EXPECT_EQ(rules.loosest_under("a:bc").threshold, 0);
  rules.override_with("prefix:a:", "6 1000 1000");
  EXPECT_THAT(thresholds(), testing::ElementsAre(9, 6, 0, 7));
  rules.override_with("prefix:a:", "");
  EXPECT_THAT(thresholds(), testing::ElementsAre(9, 5, 0, 7));
}

TEST(Reports, Version1StaysReadable) {
  using namespace std::string_literals;
  const Terms terms{100, 120ms, 110ms};
  const Report report{64, {{"a", 2, 60, terms}, {"b", 3, 64, terms}}};
  const std::string stored =
      "\1\x40"
      "\1a\2\4\x64\x78\x6e"
      "\1b\3\0\0"s;
  EXPECT_EQ(report.encode(), stored);
  EXPECT_EQ(Report::decode(stored), report);
  EXPECT_THROW(Report::decode("\2" + stored.substr(1)), text::Malformed);
  const std::string chart = "\1\0\0\0\0\0\0\0\7\1k\xe8\7\0"s;
  EXPECT_EQ((Chart{7, {{"k", 1, 0}}}.encode()), chart);
  EXPECT_THAT(Chart::decode(chart).keys, testing::ElementsAre(testing::FieldsAre("k", 1, 0)));
}

}  // namespace
}  // namespace levee::hot
