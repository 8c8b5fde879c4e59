#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace levee::local {

/// How long something has taken. Any thread may use it.
class Histogram {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// The upper bounds of all buckets but the last, in seconds.
  static constexpr std::array bounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                     0.05,   0.1,     0.25,   0.5,   1.0,    2.5,   5.0,  10.0};
  using Counts = std::array<std::uint64_t, bounds.size() + 1>;

  static Time now() noexcept { return std::chrono::steady_clock::now(); }

  void add_since(Time start) noexcept {
    const std::chrono::nanoseconds took = now() - start;
    const auto* const bound =
        std::ranges::lower_bound(bounds, std::chrono::duration<double>(took).count());
    counts_[static_cast<std::size_t>(bound - bounds.data())].fetch_add(1,
                                                                       std::memory_order_relaxed);
    nanoseconds_.fetch_add(took.count(), std::memory_order_relaxed);
  }

  [[nodiscard]] Counts counts() const noexcept {
    Counts counts;
    std::ranges::copy(counts_, counts.begin());
    return counts;
  }
  [[nodiscard]] double seconds() const noexcept { return 1e-9 * static_cast<double>(nanoseconds_); }

 private:
  std::array<std::atomic<std::uint64_t>, bounds.size() + 1> counts_{};
  std::atomic<std::int64_t> nanoseconds_{0};
};

}  // namespace levee::local
