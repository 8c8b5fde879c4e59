#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace levee::local {

/// Waits for something that another thread will finish within microseconds, unless it has lost its
/// core: then this thread must give up its own.
class Backoff {
 public:
  void wait() noexcept {
    if (++rounds_ <= spins) {
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
    } else if (rounds_ <= spins + yields) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

 private:
  static constexpr unsigned spins = 256;
  static constexpr unsigned yields = 16;

  unsigned rounds_ = 0;
};

/// For sections shorter than the time that a sleeping thread takes to wake.
class SpinLock {
 public:
  void lock() noexcept {
    for (Backoff backoff; locked_.exchange(true, std::memory_order_acquire);) {
      while (locked_.load(std::memory_order_relaxed)) backoff.wait();
    }
  }
  void unlock() noexcept { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_{false};
};

}  // namespace levee::local
