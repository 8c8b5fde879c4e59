#include "drills/drill.hpp"

#include <array>
#include <cstdio>
#include <optional>

#include "drills/cache_aside.hpp"
#include "drills/plot.hpp"
#include "support/ledger.hpp"
#include "support/redis_servers.hpp"

namespace levee::bench {
namespace {

constexpr std::size_t instance_count = 3;
constexpr int buckets_a_second = 4;
constexpr auto bucket = Time::duration(1s) / buckets_a_second;

struct Contender {
  std::string_view name;
  /// Nothing for a peer.
  std::optional<Way> way{};
  bool has_recipe = false;
};

constexpr std::array<Contender, 4> contenders{{{.name = "cache-aside"},
                                               {.name = "lock and nulls", .has_recipe = true},
                                               {"Levee, library", Way::library},
                                               {"Levee, server", Way::server}}};

/// What the database had served at the edge of a bucket.
struct Tally {
  Time at;
  Shop::Served served;
};

struct Outcome {
  Requests requests;
  std::vector<Tally> tallies{};
};

std::unique_ptr<Instance> start_instance(const Contender& contender, const Shop& shop,
                                         const test::RedisServer& redis, const Drill& drill) {
  if (!contender.way) {
    return start_cache_aside(shop,
                             {redis.port(), drill.levee.table, drill.ttl, contender.has_recipe});
  }
  Settings settings = drill.levee;
  settings.cache += fmt::format("\nttl = '{}ms'", drill.ttl.count());
  settings.redis_url = redis.url();
  return LeveeNode::start(*contender.way, shop, settings);
}

Outcome undergo(const Contender& contender, Shop& shop, const Drill& drill) {
  test::RedisServer redis;
  std::array<std::unique_ptr<Instance>, instance_count> owned;
  std::vector<Instance*> instances;
  for (auto& instance : owned) {
    instance = start_instance(contender, shop, redis, drill);
    instances.push_back(instance.get());
  }
  std::vector<std::int64_t> keys(static_cast<std::size_t>(drill.cached_keys));
  std::ranges::generate(keys, [rank = 0]() mutable { return few_items.key(rank++); });
  for (Instance* instance : instances) {
    const auto client = instance->connect();
    in_batches(keys, 250, [&](Keys batch) {
      for (const Answer& answer : client->read(batch)) require(!answer.has_failed, "a read failed");
    });
  }

  Outcome outcome{drill.requests};
  offer(outcome.requests, instances, shop, few_items, [&](Time start) {
    for (Time::duration at{}; at <= drill_length; at += bucket) {
      std::this_thread::sleep_until(start + at);
      const Shop::Served served = shop.served();
      outcome.tallies.push_back({now(), served});
      if (drill.event_kills_redis && at == drill.event_from) redis.kill();
      if (drill.event_kills_redis && at == drill.event_to) redis.start();
    }
  });
  return outcome;
}

/// A write must show at once on its own instance, and within a second on the others. A stale read
/// is excused only from the latter.
std::ptrdiff_t wrong_reads(const Requests& requests) {
  test::Ledger own;
  test::Ledger everywhere;
  for (const Request& write : requests) {
    if (!write.is_write) continue;
    const std::string key = std::to_string(write.key);
    own.promise(key, write.answer.version, write.instance, write.ended / 1us);
    everywhere.promise(key, write.answer.version, test::Ledger::every_node,
                       (write.committed + 1s) / 1us);
  }
  return std::ranges::count_if(requests, [&](const Request& read) {
    const Answer& answer = read.answer;
    if (read.is_write || answer.has_failed) return false;
    const auto breaks = [&](test::Ledger& ledger) {
      return ledger.check(std::to_string(read.key), answer.version, read.instance, read.began / 1us)
          .has_value();
    };
    return answer.id != (read.key % 2 == 0 ? read.key : Answer::absent) || breaks(own) ||
           (!answer.is_stale && breaks(everywhere));
  });
}

std::ptrdiff_t errors(std::span<const Request> reads) {
  return std::ranges::count(reads, true,
                            [](const Request& read) { return read.answer.has_failed; });
}

/// Queries a second over each run of so many buckets.
std::vector<double> query_rates(const std::vector<Tally>& tallies, std::size_t buckets) {
  std::vector<double> rates;
  for (std::size_t i = buckets; i < tallies.size(); ++i) {
    const Tally& from = tallies[i - buckets];
    rates.push_back(1e6 * (tallies[i].served.queries - from.served.queries) /
                    microseconds(tallies[i].at - from.at));
  }
  return rates;
}

void add_lines(Plot& plot, const Outcome& outcome, const Requests& reads) {
  plot.panels[0].lines.push_back(query_rates(outcome.tallies, 1));
  auto& failed = plot.panels[1].lines.emplace_back();
  auto& p99 = plot.panels[2].lines.emplace_back();
  for (Time::duration at{}; at < drill_length; at += bucket) {
    const auto due = std::ranges::equal_range(
        reads, at / bucket, {}, [](const Request& read) { return read.due / bucket; });
    failed.push_back(static_cast<double>(errors(due) * buckets_a_second));
    p99.push_back(latency(due, 99));
  }
}

void print_outcome(const Drill& drill, std::string_view name, const Outcome& outcome,
                   const Requests& reads) {
  const Shop::Served first = outcome.tallies.front().served;
  const Shop::Served last = outcome.tallies.back().served;
  fmt::print(
      "| {} | {:.0f} | {:.0f} | {:.0f} | {} | {} | {:.1f} |", name, last.queries - first.queries,
      std::ranges::max(query_rates(outcome.tallies, buckets_a_second)), last.rows - first.rows,
      errors(reads), wrong_reads(outcome.requests), latency(reads, 99));
  for (const Column& column : drill.columns) fmt::print(" {} |", column.of(reads));
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace

std::string run_drill(Shop& shop, const Drill& drill) {
  std::string heading = "| | queries | in the busiest second | rows | errors | wrong | p99, ms |";
  std::string rule = "|---|---:|---:|---:|---:|---:|---:|";
  for (const Column& column : drill.columns) {
    heading += fmt::format(" {} |", column.heading);
    rule += "---:|";
  }
  fmt::print("{}\n{}\n", heading, rule);

  Plot plot{
      .seconds = in_seconds(drill_length),
      .event = drill.event,
      .event_from = in_seconds(drill.event_from),
      .event_to = in_seconds(drill.event_to),
      .panels = {{"database queries a second"}, {"errors a second"}, {"p99 latency, ms", true}}};
  for (const Contender& contender : contenders) {
    if (!contender.way && !drill.has_peers) continue;
    const Outcome outcome = undergo(contender, shop, drill);
    Requests reads = outcome.requests;
    std::erase_if(reads, std::mem_fn(&Request::is_write));
    print_outcome(drill, contender.name, outcome, reads);
    plot.names.emplace_back(contender.name);
    add_lines(plot, outcome, reads);
  }
  return to_svg(plot);
}

}  // namespace levee::bench
