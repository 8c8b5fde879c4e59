// What finding hot keys costs, and how soon a group knows of one.
#include <cmath>
#include <ctime>
#include <deque>

#include <levee/levee.hpp>

#include "common/program.hpp"
#include "group/measuring.hpp"
#include "hot/model_group.hpp"
#include "support/redis_servers.hpp"

namespace levee::bench {
namespace {

/// Ranks from 0 to `keys`, each about as likely as one over it.
std::vector<std::int64_t> zipf_keys(std::size_t keys, std::size_t reads) {
  std::mt19937_64 random(1);
  std::vector<std::int64_t> trace(reads);
  for (std::int64_t& key : trace)
    key = static_cast<std::int64_t>(
              std::pow(static_cast<double>(keys), std::generate_canonical<double, 32>(random))) -
          1;
  return trace;
}

/// Of all this process's threads, since the counting may happen on any.
double cpu_time_of(auto work) {
  const std::clock_t start = std::clock();
  work();
  return 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void hits(std::size_t keys, std::size_t threshold) {
  const std::vector<std::int64_t> trace = zipf_keys(keys, 2'000'000);
  const auto open = [&](Node& node) {
    auto cache = node.cache<std::int64_t, std::string>("item", {}, [](Keys batch) {
      return std::vector<std::string>(batch.size(), std::string(100, 'v'));
    });
    in_batches(shuffled_keys(keys), 1000, [&](Keys batch) { std::ignore = cache.get_many(batch); });
    return cache;
  };
  Samples samples;
  std::size_t hot = 0;
  for (int round = 0; round < 5; ++round) {
    for (const bool counts : {true, false}) {
      Node node({.memory = 1'000'000'000,
                 .hot = std::vector<HotRule>(counts ? 1 : 0,
                                             {.prefix = "item:", .threshold = threshold})});
      const auto cache = open(node);
      for (int pass = 0; pass < 3; ++pass) {
        (counts ? samples.levee : samples.peer).push_back(cpu_time_of([&] {
          for (const std::int64_t key : trace) require(cache.get(key).has_value(), "a read failed");
        }));
      }
      hot = std::max(hot, node.hot_keys().list().size());
    }
  }
  print_row(
      fmt::format("a hit among {} keys, threshold {} ({} hot), ns of CPU", keys, threshold, hot),
      "no rule", samples.percentile(50),
      [&](double took) { return took / static_cast<double>(trace.size()); });
}

void records() {
  const Node node({.hot = {{.prefix = "user:", .threshold = 1000}}});
  const HotKeys hot = node.hot_keys();
  for (const bool is_a_flood : {false, true}) {
    std::vector<std::string> keys;
    for (const std::int64_t key :
         is_a_flood ? shuffled_keys(4'000'000) : zipf_keys(1'000'000, 4'000'000))
      keys.push_back(fmt::format("user:{}", key));
    const double took = cpu_time_of([&] {
      for (const std::string& key : keys) hot.record(key);
    });
    std::cout << fmt::format("`record` of {} keys: {:.1f} million a second of CPU.\n",
                             is_a_flood ? "distinct" : "Zipf",
                             1000 * static_cast<double>(keys.size()) / took);
  }
}

void latency() {
  constexpr std::size_t nodes = 20;
  constexpr std::size_t threshold = 100;
  const test::RedisServer redis;
  std::deque<Node> group;
  while (group.size() < nodes)
    group.emplace_back(NodeOptions{.shared = {.url = redis.url()},
                                   .hot = {{.prefix = "", .threshold = threshold}}});
  std::this_thread::sleep_for(200ms);

  std::mt19937 random(1);
  Samples samples;
  for (int round = 0; round < 300; ++round) {
    const std::string key = std::to_string(round);
    const auto read = [&] { group[random() % nodes].hot_keys().record(key); };
    for (std::size_t reads = 1; reads < threshold; ++reads) read();
    std::this_thread::sleep_for(30ms + Duration(random() % 15));
    const auto knows = [&](const Node& node) { return node.hot_keys().is_hot(key); };
    require(std::ranges::none_of(group, knows), "a key was hot under its threshold");
    const Time start = now();
    read();
    while (!std::ranges::all_of(group, knows)) {
      require(now() - start < 5s, "a key never turned hot");
      std::this_thread::sleep_for(200us);
    }
    samples.levee.push_back(microseconds(now() - start) / 1000);
  }
  samples.peer = samples.levee;
  std::cout << fmt::format(
      "From the read that makes a key hot until all {} nodes know: p50 {:.0f} ms, p99 {:.0f} ms.\n",
      nodes, samples.percentile(50).first, samples.percentile(99).first);
}

void traffic(std::uint32_t threshold) {
  constexpr std::size_t nodes = 1000;
  constexpr std::size_t seconds = 3;
  constexpr Duration tick(50);
  constexpr std::size_t reads_in_a_tick = 50'000;
  hot::ModelGroup group(nodes, {threshold, 1s, 1min});
  std::mt19937 random(2);
  in_batches(zipf_keys(10'000'000, reads_in_a_tick * (1s / tick) * seconds), reads_in_a_tick,
             [&](Keys keys) {
               for (const std::int64_t key : keys)
                 group.read(random() % nodes, fmt::format("product:{}", key));
               group.tick(tick);
             });
  std::cout << fmt::format(
      "{} nodes, 1M reads a second, threshold {}: {} reports and {:.1f} MB a second to Redis.\n",
      nodes, threshold, group.reports / seconds, static_cast<double>(group.bytes) / seconds / 1e6);
}

void measure(const Arguments& arguments) {
  const Parts parts(arguments, {"cost", "latency", "traffic"});
  if (parts.has("cost")) {
    print_heading();
    for (const std::size_t keys : {32'000, 1'000'000}) {
      for (const std::size_t threshold : {100, 10'000}) hits(keys, threshold);
    }
    records();
  }
  if (parts.has("latency")) latency();
  if (!parts.has("traffic")) return;
  for (const std::uint32_t threshold : {1000, 100'000}) traffic(threshold);
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::measure);
}
