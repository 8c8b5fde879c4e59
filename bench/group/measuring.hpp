#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace levee::bench {

using namespace std::chrono_literals;
using Keys = std::span<const std::int64_t>;
using Time = std::chrono::steady_clock::time_point;

inline void require(bool holds, const char* complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

inline Time now() { return std::chrono::steady_clock::now(); }

inline double microseconds(Time::duration span) {
  return std::chrono::duration<double, std::micro>(span).count();
}

double time_of(auto work) {
  const Time start = now();
  work();
  return microseconds(now() - start);
}

/// It yields, because the threads that it waits for may need its core.
Time first_moment_when(auto holds) {
  for (const Time limit = now() + 5s; !holds(); std::this_thread::yield()) {
    require(now() < limit, "an invalidation never arrived");
  }
  return now();
}

inline std::vector<std::int64_t> shuffled_keys(std::size_t count) {
  std::vector<std::int64_t> keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  std::ranges::shuffle(keys, std::mt19937_64(1));
  return keys;
}

void in_batches(Keys keys, std::size_t size, auto take) {
  for (std::size_t at = 0; at < keys.size(); at += size) {
    take(keys.subspan(at, std::min(size, keys.size() - at)));
  }
}

/// Microseconds, from turns that Levee and its peer took one after the other.
struct Samples {
  std::vector<double> levee;
  std::vector<double> peer;

  [[nodiscard]] std::pair<double, double> percentile(std::size_t rank) {
    std::ranges::sort(levee);
    std::ranges::sort(peer);
    return {levee[levee.size() * rank / 100], peer[peer.size() * rank / 100]};
  }
};

inline void print_heading() {
  std::cout << "| measure | Levee | peer | its figure | ratio |\n|---|---:|---|---:|---:|\n";
}

void print_row(std::string_view measure, std::string_view peer_name,
               std::pair<double, double> times, auto to_figure) {
  const auto [levee, peer] = times;
  std::cout << fmt::format("| {} | {:.1f} | {} | {:.1f} | {:.2f} |\n", measure, to_figure(levee),
                           peer_name, to_figure(peer), peer / levee)
            << std::flush;
}

inline void print_percentiles(std::string_view measure, std::string_view peer_name,
                              Samples& samples) {
  for (const std::size_t rank : {50U, 99U}) {
    print_row(fmt::format("{}, p{} µs", measure, rank), peer_name, samples.percentile(rank),
              std::identity());
  }
}

}  // namespace levee::bench
