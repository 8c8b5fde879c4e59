#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

#include <levee/clock.hpp>

namespace levee::guard {

/// How long one cache's calls usually take, by the size of their batch.
class Baseline {
 public:
  /// Returns whether the call was far slower than that. Most calls cannot be twice their own mean
  /// for long, so a source that stays slow is given its permits back.
  bool note(std::size_t keys, Duration took) {
    constexpr double margin_ms = 10;
    constexpr double memory = 1000;
    auto& [mean, count] = means_[std::min<std::size_t>(std::bit_width(keys), means_.size() - 1)];
    const auto time = static_cast<double>(took.count());
    const bool is_slow = count > 0 && time > 2 * mean + margin_ms;
    count = std::min(count + 1, memory);
    mean += (time - mean) / count;
    return is_slow;
  }

 private:
  std::array<std::pair<double, double>, 10> means_{};
};

/// A limit on concurrency that falls by a quarter after each round of mostly slow calls, down to a
/// quarter of the most, and rises by one after any other round.
class AdaptiveLimit {
 public:
  explicit AdaptiveLimit(std::size_t most) : most_(most) {}

  void set_most(std::size_t most) {
    most_ = most;
    cut_ = std::min(cut_, most_ - least());
  }
  [[nodiscard]] std::size_t most() const { return most_; }
  [[nodiscard]] std::size_t value() const { return most_ - cut_; }

  void note(bool is_slow) {
    constexpr std::size_t shortest_round = 8;
    slow_ += is_slow ? 1 : 0;
    if (++calls_ < std::max(value(), shortest_round)) return;
    cut_ = most_ - std::clamp(2 * slow_ > calls_ ? value() * 3 / 4 : value() + 1, least(), most_);
    calls_ = slow_ = 0;
  }

 private:
  /// Two, so that a scan leaves one for readers.
  [[nodiscard]] std::size_t least() const {
    return std::min(most_, std::max<std::size_t>(2, most_ / 4));
  }

  std::size_t most_;
  std::size_t cut_ = 0;
  std::size_t calls_ = 0;
  std::size_t slow_ = 0;
};

}  // namespace levee::guard
