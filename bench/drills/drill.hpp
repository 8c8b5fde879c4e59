#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "drills/levee_node.hpp"
#include "drills/load.hpp"

namespace levee::bench {

inline constexpr std::chrono::seconds drill_length{10};

/// A column of the table that only some drills have.
struct Column {
  std::string heading;
  std::string (*of)(const Requests& reads);
};

/// A failure, which each contender meets in turn with three instances and a Redis of its own.
struct Drill {
  Settings levee;
  std::chrono::milliseconds ttl = 10min;
  /// So many of `few_items` are read through each instance beforehand.
  std::int64_t cached_keys = few_items.rows;
  Requests requests{};
  /// For the plot.
  std::string event{};
  std::chrono::seconds event_from{};
  std::chrono::seconds event_to{};
  bool event_kills_redis = false;
  std::vector<Column> columns{};
  bool has_peers = true;
};

/// Prints its table, and returns its plot as SVG.
std::string run_drill(Shop& shop, const Drill& drill);

}  // namespace levee::bench
