#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

#include "databases/database.hpp"

// Each measure prints its own tables.

namespace levee::bench {

void measure_cold_reads(Database& database);
void measure_lone_reads(Database& database);
void measure_invalidation(Database& database);
void measure_feed_cost(Database& database);
void measure_hot_row(Database& database);

using Time = std::chrono::steady_clock;

inline double seconds_since(Time::time_point start) {
  return std::chrono::duration<double>(Time::now() - start).count();
}

inline double percentile(std::vector<double> samples, std::size_t percent) {
  std::ranges::sort(samples);
  return samples.at(samples.size() * percent / 100);
}

inline double median(const std::vector<double>& samples) { return percentile(samples, 50); }

}  // namespace levee::bench
