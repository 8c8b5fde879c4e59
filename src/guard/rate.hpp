#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <levee/clock.hpp>

namespace levee::guard {

using detail::Instant;

/// A bucket of tokens. It has no locks or clock.
class Rate {
 public:
  Rate(std::size_t per_second, std::size_t burst)
      : per_second_(static_cast<std::int64_t>(per_second)),
        capacity_(static_cast<std::int64_t>(burst) * token),
        level_(capacity_) {}

  /// No second has more than `most`, its burst included.
  static Rate at_most(std::size_t most) {
    const std::size_t burst = std::max<std::size_t>(1, most / 50);
    return {most - burst + 1, burst};
  }

  [[nodiscard]] std::size_t available(Instant now) const {
    return static_cast<std::size_t>(level_at(now) / token);
  }
  /// When one will be, if none is.
  [[nodiscard]] Instant next(Instant now) const {
    return now + (token - level_at(now) + per_second_ - 1) / per_second_;
  }
  /// Returns how many it could.
  std::size_t take(std::size_t wanted, Instant now) {
    const std::size_t taken = std::min(wanted, available(now));
    level_ = level_at(now) - static_cast<std::int64_t>(taken) * token;
    counted_ = std::max(counted_, now);
    return taken;
  }

 private:
  /// So a rate a second is as many of these units a millisecond.
  static constexpr std::int64_t token = 1000;

  [[nodiscard]] std::int64_t level_at(Instant now) const {
    const Instant passed = std::clamp<Instant>(now - counted_, 0, capacity_ / per_second_ + 1);
    return std::min(capacity_, level_ + passed * per_second_);
  }

  std::int64_t per_second_;
  std::int64_t capacity_;
  std::int64_t level_;
  Instant counted_ = 0;
};

}  // namespace levee::guard
