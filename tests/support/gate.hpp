#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace levee::test {

/// How long a test waits for something that must happen, before it fails rather than hangs.
inline constexpr std::chrono::seconds patience{60};

/// Holds threads at a point of the test's choosing, so that a race runs in a set order.
class Gate {
 public:
  /// Blocks until the gate is open.
  void pass() {
    std::unique_lock lock(mutex_);
    ++arrivals_;
    changed_.notify_all();
    wait(lock, [&] { return is_open_; });
  }

  void await_arrivals(std::size_t count) {
    std::unique_lock lock(mutex_);
    wait(lock, [&] { return arrivals_ >= count; });
  }

  void open() {
    const std::lock_guard lock(mutex_);
    is_open_ = true;
    changed_.notify_all();
  }

 private:
  template <class Condition>
  void wait(std::unique_lock<std::mutex>& lock, Condition condition) {
    if (!changed_.wait_for(lock, patience, condition)) throw std::runtime_error("stuck at a gate");
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t arrivals_ = 0;
  bool is_open_ = false;
};

/// Waits for the effect of a background thread that gives no signal. False if it never comes.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace levee::test
