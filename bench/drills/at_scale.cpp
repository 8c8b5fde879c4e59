// One node in front of ten million rows: its filter, and its restart.
#include "drills/levee_node.hpp"
#include "drills/load.hpp"
#include "drills/parts.hpp"

namespace levee::bench {
namespace {

constexpr std::size_t pipeline = 250;

double percent(auto part, auto whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

/// Reads so many keys under Zipf's law, and returns the hit ratio.
double read_popular(Client& client, std::mt19937_64& random, std::int64_t ranks,
                    std::int64_t count) {
  std::vector<std::int64_t> keys(static_cast<std::size_t>(count));
  std::ranges::generate(keys, [&] { return many_items.draw(random, ranks); });
  std::size_t hits = 0;
  in_batches(keys, pipeline, [&](Keys batch) {
    for (const Answer& answer : client.read(batch)) {
      require(answer.id != Answer::absent, "a real key gave no value");
      hits += answer.is_hit ? 1 : 0;
    }
  });
  return percent(hits, count);
}

constexpr std::int64_t flood_keys = 1'000'000;

/// Reads new absent keys, evenly over `period`, and returns how many reads failed.
std::size_t flood(Client& client, std::int64_t first, Time start, Time::duration period) {
  std::vector<std::int64_t> keys(flood_keys);
  std::ranges::generate(keys, [&] { return Items::absent_key(first++); });
  std::size_t failed = 0;
  in_batches(keys, pipeline, [&](Keys batch) {
    std::this_thread::sleep_until(start + period * (batch.data() - keys.data()) / flood_keys);
    for (const Answer& answer : client.read(batch)) {
      require(answer.id == Answer::absent, "an absent key gave a value");
      failed += answer.has_failed ? 1 : 0;
    }
  });
  return failed;
}

std::string filter_row(Way way, Shop& shop) {
  constexpr std::int64_t ranks = 1'000'000;
  constexpr auto period = 5s;
  const Time begun = now();
  const auto node = LeveeNode::start(
      way, shop, {.table = many_items.table, .cache = "bloom = true", .server = "memory = '8MB'"});
  const double build_seconds = in_seconds(now() - begun);
  const LeveeNode::Counts built = node->counts();
  require(built.has_filter, "the filter was not built in time");

  const auto client = node->connect();
  const Time flooded = now();
  std::size_t failed = flood(*client, 0, flooded, 0s);
  const double flood_seconds = in_seconds(now() - flooded);
  const std::size_t passed = node->counts().source_keys - built.source_keys;
  const double beyond = std::max(0.0, static_cast<double>(passed) - 100 * flood_seconds);

  std::mt19937_64 random(1);
  read_popular(*client, random, ranks, 500'000);
  const auto real_reads = [&](auto meanwhile) {
    Requests reads;
    schedule(reads, 2000, 0s, period, [&] { return many_items.draw(random, ranks); });
    offer(reads, {node.get()}, shop, many_items, meanwhile);
    std::size_t hits = 0;
    for (const Request& read : reads) {
      require(read.answer.id == read.key, "a real key gave no value");
      hits += read.answer.is_hit ? 1 : 0;
    }
    return fmt::format("{:.1f}%, {:.2f} / {:.2f}", percent(hits, reads.size()), latency(reads, 50),
                       latency(reads, 99));
  };
  const std::string calm = real_reads([](Time) {});
  const std::string stormy =
      real_reads([&](Time start) { failed += flood(*client, flood_keys, start, period); });
  return fmt::format(
      "| {} | {:.1f} | {:.1f} | {:.2f} | {} | {:.3f}% | {} | {} | {} |", name_of(way),
      build_seconds, 8 * static_cast<double>(built.filter_bytes) / many_items.rows,
      flood_keys / flood_seconds / 1e6, passed, percent(beyond, flood_keys), failed, calm, stormy);
}

/// The memory holds about a tenth of the keys that are read.
std::string restart_row(Way way, const Shop& shop, std::int64_t ranks, std::string_view memory) {
  constexpr std::int64_t first_reads = 2000;
  const test::TempDir state;
  const Settings settings{
      .table = many_items.table,
      .server = fmt::format("memory = '{}'\nstate_dir = '{}'", memory, state.path().string())};
  std::mt19937_64 random(1);
  auto node = LeveeNode::start(way, shop, settings);
  const auto hit_ratio = [&](std::int64_t count) {
    return read_popular(*node->connect(), random, ranks, count);
  };
  const double cold = hit_ratio(first_reads);
  hit_ratio(ranks / 2);
  const double before = hit_ratio(10 * first_reads);
  const std::size_t held = node->counts().entries;

  const double stop = time_of([&] { node.reset(); });
  const double start = time_of([&] { node = LeveeNode::start(way, shop, settings); });
  const std::size_t restored = node->counts().entries;
  const double after = hit_ratio(first_reads);
  return fmt::format("| {} | {} | {} | {:.2f} | {:.2f} | {:.1f}% | {:.1f}% | {:.1f}% | {:.0f}% |",
                     name_of(way), held, restored, stop / 1e6, start / 1e6, cold, before, after,
                     percent(after, before));
}

}  // namespace

std::string large_filter(Shop& shop) {
  shop.stock(many_items);
  std::cout << "| | start, s | bits a key | million rejections a second | of a million, at the "
               "source | beyond the rechecks | errors | real keys: hit ratio, p50 / p99 ms | the "
               "same in a flood |\n|---|---:|---:|---:|---:|---:|---:|---:|---:|\n";
  for (const Way way : ways) std::cout << filter_row(way, shop) << '\n' << std::flush;
  return {};
}

std::string warm_restart(Shop& shop) {
  shop.stock(many_items);
  std::cout << "| | keys held | restored | stop, s | start, s | hit ratio: cold | before | after | "
               "after / before |\n|---|---:|---:|---:|---:|---:|---:|---:|---:|\n";
  for (const auto& [ranks, memory] : {std::pair(100'000, "2MB"), std::pair(10'000'000, "200MB")}) {
    for (const Way way : ways)
      std::cout << restart_row(way, shop, ranks, memory) << '\n' << std::flush;
  }
  return {};
}

}  // namespace levee::bench
