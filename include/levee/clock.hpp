#pragma once

#include <atomic>
#include <chrono>
#include <ctime>

namespace levee {

using Duration = std::chrono::milliseconds;

/// A time source to use in place of the system's.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  /// The time since a fixed moment in the past 100 years. Called from any thread; never goes back.
  [[nodiscard]] virtual Duration now() const noexcept = 0;
};

/// A clock for tests: it moves only when told to.
class ManualClock final : public Clock {
 public:
  [[nodiscard]] Duration now() const noexcept override { return Duration(elapsed_.load()); }
  void advance(Duration step) noexcept { elapsed_ += step.count(); }

 private:
  std::atomic<Duration::rep> elapsed_{0};
};

namespace detail {

/// A reading of a clock, in milliseconds.
using Instant = Duration::rep;

/// The last instant that an entry can record. A lifetime that would pass it never ends.
inline constexpr Instant never = (Instant{1} << 42) - 1;

constexpr Instant after(Instant start, Duration span) noexcept {
  return span.count() >= never - start ? never : start + span.count();
}

/// How far the kernel's coarse clock can trail real time: one tick at the slowest tick rate.
inline constexpr Duration coarse_clock_lag{10};

/// Reads `clock`, or the kernel's coarse clock, which costs a few nanoseconds and, unlike a ticker
/// thread, cannot be starved.
inline Instant read_clock(const Clock* clock) noexcept {
  if (clock != nullptr) [[unlikely]] {
    return clock->now().count();
  }
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * 1000 + static_cast<unsigned>(time.tv_nsec) / 1'000'000;
}

}  // namespace detail
}  // namespace levee
