#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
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

/// A second of the calendar, and an instant that the coarse clock does not reach within it.
extern constinit std::atomic<std::uint64_t> known_second;
inline constexpr unsigned second_bits = 22;

Instant renew_clock_bound() noexcept;

/// An instant that the coarse clock has not reached, at most a few seconds ahead of it. The kernel
/// gives the calendar's second in a third of the instructions that it takes for that clock.
inline Instant clock_bound() noexcept {
  const auto second = static_cast<std::uint64_t>(std::time(nullptr));
  const std::uint64_t known = known_second.load(std::memory_order_relaxed);
  if (((known ^ second) & ((1U << second_bits) - 1)) != 0) [[unlikely]] {
    return renew_clock_bound();
  }
  return static_cast<Instant>(known >> second_bits);
}

}  // namespace detail
}  // namespace levee
