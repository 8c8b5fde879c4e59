#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <levee/health.hpp>

namespace levee::guard {

using detail::Instant;

/// A source's level, from its last five seconds. It rises at once, and falls by one for each three
/// seconds that have been better. It has no locks or clock.
class Gauge {
 public:
  static constexpr Duration step{500};

  struct Counts {
    std::size_t successes = 0;
    std::size_t failures = 0;
    /// Failures that say more of a key or a cache than of the source.
    std::size_t repeats = 0;
    /// Keys that the budget had no room for, or that a breaker refused.
    std::size_t shed = 0;

    Counts& operator+=(const Counts& other) {
      successes += other.successes;
      failures += other.failures;
      repeats += other.repeats;
      shed += other.shed;
      return *this;
    }
    [[nodiscard]] double success() const {
      return failures == 0
                 ? 1
                 : static_cast<double>(successes) / static_cast<double>(successes + failures);
    }
  };

  Gauge(double warning_below, double error_below) { set_thresholds(warning_below, error_below); }

  void set_thresholds(double warning_below, double error_below) {
    warning_below_ = warning_below;
    error_below_ = std::min(error_below, warning_below);
  }

  void add(const Counts& counts, Instant now) {
    const Instant number = now / step.count();
    Step& slot = steps_[static_cast<std::size_t>(number) % steps_.size()];
    if (slot.number != number) slot = {number};
    slot.counts += counts;
  }

  [[nodiscard]] Counts recent(Instant now) const {
    Counts sum;
    for (const auto& [number, counts] : steps_) {
      if (now / step.count() - number < std::ssize(steps_)) sum += counts;
    }
    return sum;
  }

  /// Call it after bad news, and each `step` until it is healthy.
  Level update(Instant now) {
    constexpr Instant hold = 3000;
    const Level measured = measure(recent(now));
    if (measured >= level_) {
      level_ = measured;
      confirmed_ = now;
    }
    for (; level_ > measured && now - confirmed_ >= hold; confirmed_ += hold)
      level_ = static_cast<Level>(static_cast<int>(level_) - 1);
    return level_;
  }

 private:
  struct Step {
    Instant number = 0;
    Counts counts{};
  };

  [[nodiscard]] Level measure(const Counts& counts) const {
    // Fewer say nothing of a rate.
    constexpr std::size_t several = 5;
    const double success = counts.failures >= several ? counts.success() : 1;
    if (success < error_below_ || counts.shed >= several) return Level::error;
    if (success < warning_below_) return Level::warning;
    return counts.failures + counts.repeats + counts.shed > 0 ? Level::notice : Level::healthy;
  }

  double warning_below_ = 0;
  double error_below_ = 0;
  std::array<Step, 10> steps_{};
  Level level_ = Level::healthy;
  Instant confirmed_ = 0;
};

}  // namespace levee::guard
