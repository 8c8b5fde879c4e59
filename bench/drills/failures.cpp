// The three ways in which a cache takes its database down.
#include "drills/drill.hpp"
#include "drills/parts.hpp"

namespace levee::bench {
namespace {

constexpr auto redis_dies = 2s;
constexpr auto redis_returns = 5s;

auto popular_keys(unsigned seed) {
  return
      [random = std::mt19937_64(seed)]() mutable { return few_items.draw(random, few_items.rows); };
}

std::string count_misses(const Requests& reads) {
  return std::to_string(
      std::ranges::count(reads, false, [](const Request& read) { return read.answer.is_hit; }));
}

std::string count_stale(const Requests& reads) {
  return std::to_string(
      std::ranges::count(reads, true, [](const Request& read) { return read.answer.is_stale; }));
}

std::string time_to_recover(const Requests& reads) {
  std::set<int> waiting;
  for (const Request& read : reads) waiting.insert(read.instance);
  for (const Request& read : reads) {
    if (read.began < redis_returns || read.answer.tier != Tier::shared || read.answer.is_stale)
      continue;
    waiting.erase(read.instance);
    if (waiting.empty()) return fmt::format("{:.1f}", in_seconds(read.ended - redis_returns));
  }
  return "never";
}

Drill redis_outage(int max_rate) {
  Drill drill{
      .levee = {.table = few_items.table,
                .cache = "stale_if_error = '5m'",
                .source =
                    fmt::format("follow = true\nmax_concurrency = 4\nmax_rate = {}", max_rate)},
      .event = "Redis is down",
      .event_from = redis_dies,
      .event_to = redis_returns,
      .event_kills_redis = true,
      .columns = {{"stale", count_stale}, {"until all use Redis again, s", time_to_recover}}};
  schedule(drill.requests, 6000, 0s, drill_length, popular_keys(1));
  schedule(drill.requests, 50, 0s, drill_length, popular_keys(2), true);
  return drill;
}

}  // namespace

std::string penetration(Shop& shop) {
  Drill drill{.levee = {.table = few_items.table, .cache = "bloom = true"},
              .event = "a flood of absent keys",
              .event_from = 2s,
              .event_to = 8s};
  schedule(drill.requests, 2000, 0s, drill_length, popular_keys(1));
  schedule(drill.requests, 4000, drill.event_from, drill.event_to,
           [index = 0]() mutable { return Items::absent_key(index++); });
  return run_drill(shop, drill);
}

std::string breakdown(Shop& shop) {
  shop.execute("create view slow_items as select few_items.* from few_items, pg_sleep(0.1)");
  Drill drill{.levee = {.table = "slow_items",
                        .cache = "refresh_after = '600ms'",
                        .source = "follow = false"},
              .ttl = 1s,
              .cached_keys = 1,
              .columns = {{"readers that missed", count_misses}}};
  schedule(drill.requests, 2000, 0s, drill_length, [] { return few_items.key(0); });
  return run_drill(shop, drill);
}

std::string avalanche(Shop& shop) {
  std::string plot = run_drill(shop, redis_outage(100));
  // Batching alone keeps within that budget. This one needs the stale values.
  constexpr int tight_rate = 8;
  Drill tight = redis_outage(tight_rate);
  tight.has_peers = false;
  fmt::print("\nWith `max_rate = {}`:\n\n", tight_rate);
  run_drill(shop, tight);
  return plot;
}

}  // namespace levee::bench
