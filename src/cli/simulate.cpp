#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <levee/local_cache.hpp>

#include "cli/commands.hpp"
#include "cli/trace.hpp"
#include "config/units.hpp"
#include "engine/memory.hpp"
#include "local/heap.hpp"
#include "local/store.hpp"

namespace levee::cli {
namespace {

/// 1, 2, 5, 10 and so on, from about a thousandth of the keys, and then all of them.
std::vector<std::size_t> ladder(std::size_t distinct_keys) {
  std::vector<std::size_t> sizes;
  for (std::size_t decade = 1; decade < distinct_keys; decade *= 10) {
    for (const std::size_t size : {decade, 2 * decade, 5 * decade}) {
      if (size >= distinct_keys / 1000 && size < distinct_keys) sizes.push_back(size);
    }
  }
  sizes.push_back(distinct_keys);
  return sizes;
}

double hit_ratio(const Trace& trace, std::size_t entries) {
  // A larger cache would behave the same.
  LocalCache<std::uint32_t, bool> cache(
      {.max_entries = std::min(entries, 2 * trace.distinct_keys)});
  for (const std::uint32_t key : trace.reads) {
    if (!cache.get(key)) cache.put(key, true);
  }
  return cache.stats().hit_ratio();
}

/// What a node charges to its `memory` for one entry.
std::size_t bytes_per_entry(std::size_t key_size, std::size_t value_size) {
  const auto field = [](std::size_t size) {
    return detail::Field<detail::Text>::size_for(std::string(size, ' '));
  };
  return local::Store::bytes_for(detail::Entry::header_size(detail::Entry::Prefix::origin) +
                                 field(key_size) + field(value_size));
}

}  // namespace

void simulate(const SimulateOptions& options) {
  const Trace trace = Trace::read(options.trace);
  std::vector<std::size_t> sizes =
      options.sizes.empty() ? ladder(trace.distinct_keys) : options.sizes;
  std::ranges::sort(sizes);

  const auto reads = static_cast<double>(trace.reads.size());
  fmt::print("{} reads of {} distinct keys. First reads miss, so at most {:.2f}% can hit.\n\n",
             trace.reads.size(), trace.distinct_keys,
             100 * (1 - static_cast<double>(trace.distinct_keys) / reads));

  const std::size_t entry_size =
      options.value_size ? bytes_per_entry(trace.mean_key_size, *options.value_size) : 0;
  const auto print_row = [&](const auto& entries, const std::string& ratio,
                             const std::string& memory) {
    fmt::print("{:>10}{:>12}", entries, ratio);
    if (options.value_size) fmt::print("{:>12}", memory);
    fmt::print("\n");
    std::fflush(stdout);
  };
  print_row("entries", "hit ratio", "memory");
  for (const std::size_t entries : sizes) {
    print_row(entries, fmt::format("{:.2f}%", 100 * hit_ratio(trace, entries)),
              config::format_size(engine::memory_around(entries * entry_size)));
  }
}

}  // namespace levee::cli
