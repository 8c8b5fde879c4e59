#include <numeric>

#include <levee/levee.hpp>

#include "admin/fixture.hpp"

namespace levee::test {
namespace {

/// A library's cache `n` of numbers, each of which is `version` until it is invalidated.
class Auditing : public testing::Test {
 protected:
  Cache<int, int> open(CacheOptions options = {}) {
    options.source = "db";
    return node.cache<int, int>("n", options, [this](int key) -> std::optional<int> {
      const int value = key <= changed_up_to ? version.load() : 0;
      if (Gate* const held = gate.exchange(nullptr)) held->pass();
      return value < 0 ? std::nullopt : std::optional(value);
    });
  }

  std::atomic<int> version{0};
  std::atomic<int> changed_up_to{3};
  /// Holds the next load, once it has read.
  std::atomic<Gate*> gate{nullptr};
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  static constexpr std::size_t rate = 5000;
  Node node{{.sources = {{"db", {.timeout = 1h, .max_rate = rate}}}, .clock = clock}};
  Admin admin{node, {.admin = "127.0.0.1:0"}};
  Console console{admin.url()};
};

TEST_F(Auditing, TellsAMismatchFromAWriteInFlight) {
  const auto cache = open();
  for (int key = 1; key <= 50; ++key) EXPECT_EQ(*cache.get(key), 0);
  version = -1;
  clock->advance(1ms);
  const Json job = console.post("audit", R"({"cache":"n"})");
  wait_until("all be compared", [&] { return console.get("job?id=1")["done"] == 50; });
  console.post("invalidate", R"({"keys":["n:01"]})");
  cache.invalidate(2);
  EXPECT_TRUE(cache.get(2).absent());

  Json end = console.await(job, [&] { clock->advance(100ms); });
  EXPECT_EQ(end["checked"], 50);
  EXPECT_EQ(end["in_flight"], 2);
  EXPECT_EQ(end["keys"], Json({"n:3"}));
  EXPECT_EQ(*cache.get(3), 0);
  EXPECT_EQ(console.get("status")["problems"][0]["kind"], "audit");
  EXPECT_EQ(console.await(console.post("audit", R"({"cache":"n","sample":7})"),
                          [&] { clock->advance(100ms); })["checked"],
            7);
}

TEST_F(Auditing, AVerdictGoesByTheEntryAndNotByWhatHasTakenItsPlace) {
  const auto cache = open({.ttl = 500ms, .shadow = true});
  EXPECT_EQ(*cache.get(1) + *cache.get(2), 0);
  version = 1;
  clock->advance(1ms);
  EXPECT_EQ(*cache.get(1) + *cache.get(2), 2);
  // One is replaced within the tick, and the other only expires.
  cache.invalidate(2);
  EXPECT_EQ(*cache.get(2), 1);
  version = 2;
  EXPECT_EQ(*cache.get(2), 2);
  clock->advance(1s);
  const auto found = [&] { return cache.health().shadow->found; };
  wait_until("both be judged", [&] { return found().mismatches + found().in_flight == 2; });
  EXPECT_EQ(found().mismatches, 1);
}

TEST_F(Auditing, ItNeverGoesAheadOfARead) {
  const auto cache = open();
  std::ignore = cache.get(1);
  const auto hog = node.cache<int, int>("hog", {.source = "db"}, [](int key) { return key; });
  // The clock stands still, so the first of these use up the rate and the rest wait.
  std::vector<int> keys(2 * rate);
  std::iota(keys.begin(), keys.end(), 0);
  std::atomic<bool> is_over{false};
  hog.get_many_async(keys).then([&](const auto&) { is_over = true; });
  wait_until("they wait", [&] { return node.health()[0].running == 0; });
  const Json job = console.post("audit", R"({"cache":"n"})");
  while (node.health()[0].waiting > rate / 2) {
    ASSERT_EQ(console.get("job?id=1")["done"], 0);
    clock->advance(20ms);
  }
  EXPECT_EQ(console.await(job, [&] { clock->advance(20ms); })["checked"], 1);
  wait_until("the reads end", [&] { return is_over.load(); });
}

TEST_F(Auditing, OnAScheduleItFeedsAMetricAndSparesAStoppedSource) {
  const auto cache = open({.audit_every = 1s});
  std::ignore = cache.get(1);
  version = 1;
  wait_until("a mismatch", [&] {
    clock->advance(100ms);
    return console.metric("audit_mismatches_total") > 0;
  });
  cache.invalidate(1);
  std::ignore = cache.get(1);
  wait_until("it be over", [&] {
    clock->advance(100ms);
    return cache.health().audit->trouble.empty();
  });
  cache.degrade(Degrade::cache_only);
  Json end = console.await(console.post("audit", R"({"cache":"n"})"));
  EXPECT_EQ(end["checked"], 0);
  EXPECT_THAT(end["trouble"].get<std::string>(), HasSubstr("not loading"));
}

TEST_F(Auditing, ValuesThatCannotBeComparedAreRefused) {
  struct Opaque {};
  const auto load = [](int /*key*/) { return std::vector<Opaque>(); };
  using Value = std::vector<Opaque>;
  EXPECT_THROW((node.cache<int, Value>("a", {.audit_every = 1s}, load)), OptionError);
  node.cache<int, Value>("b", {}, load);
  EXPECT_THAT(console.post("audit", R"({"cache":"b"})")["error"].get<std::string>(),
              HasSubstr("operator=="));
}

TEST_F(Auditing, AShadowAnswersFromTheSourceAndCountsWhatACacheWouldHaveDone) {
  const auto cache = open({.ttl = 10s, .jitter = 0, .shadow = true});
  const auto found = [&] { return cache.health().shadow->found; };
  EXPECT_EQ(*cache.get(1) + *cache.get(1) + *cache.get(2), 0);
  version = 1;
  clock->advance(1ms);
  EXPECT_EQ(*cache.get(1) + *cache.get(2), 2);
  cache.invalidate(2);
  clock->advance(1s);
  wait_until("both be judged", [&] { return found().mismatches == 1 && found().in_flight == 1; });
  EXPECT_EQ(cache.health().shadow->hits, 3);

  // Its reads have not renewed the entry.
  clock->advance(9s - 1ms);
  EXPECT_EQ(cache.get(1).tier(), Tier::source);
  EXPECT_EQ(console.get("status")["caches"][0]["shadow"],
            Json::parse(R"({"reads":6,"hits":3,"checked":2,"mismatches":1,"in_flight":1})"));
}

TEST_F(Auditing, AShadowsReaderJoinsNoLoadThatHasBegun) {
  const auto cache = open({.shadow = true});
  Gate held;
  gate = &held;
  const std::jthread first([&] { EXPECT_EQ(*cache.get(1), 0); });
  held.await_arrivals(1);
  version = 1;
  EXPECT_EQ(*cache.get(1), 1);
  held.open();
}

TEST_F(Auditing, ANodeIsReadyOnceItIsWarm) {
  Gate held;
  gate = &held;
  std::jthread opening([&] { open({.warm = {.keys = {"1"}}}); });
  held.await_arrivals(1);
  wait_until("it be unready", [&] { return console.fetch("/readyz").status == 503; });
  EXPECT_EQ(console.fetch("/healthz").status, 200);
  held.open();
  opening.join();
  EXPECT_EQ(console.fetch("/readyz").status, 200);
}

}  // namespace
}  // namespace levee::test
