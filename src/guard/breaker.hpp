#pragma once

#include <chrono>
#include <string>
#include <utility>

namespace levee::guard {

/// Says when to stop asking a server, and when to probe it. Probes are the owner's and never a
/// caller's request, so no caller can keep it open.
///
/// It has no threads, locks or clock of its own.
class Breaker {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr std::chrono::milliseconds probe_interval{100};

  [[nodiscard]] bool is_open() const { return failures_ == failures_to_open; }
  /// Of the latest failure.
  [[nodiscard]] const std::string& reason() const { return reason_; }

  void succeed() { failures_ = 0; }
  void fail(std::string reason) {
    if (!is_open()) ++failures_;
    reason_ = std::move(reason);
  }

  [[nodiscard]] Time next_probe() const { return next_probe_; }
  /// Whether a probe may start now, which it then must.
  bool start_probe(Time now) {
    if (now < next_probe_) return false;
    next_probe_ = now + probe_interval;
    return true;
  }

 private:
  /// One alone may be a connection that was closed for being idle.
  static constexpr int failures_to_open = 2;

  int failures_ = 0;
  std::string reason_;
  Time next_probe_;
};

}  // namespace levee::guard
