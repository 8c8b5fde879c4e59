#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace levee::detail {

/// The hashes of one thread's hits in one space, which are counted later and together. That thread
/// adds with no lock, and all else needs the lock of whoever counts.
class alignas(64) HitLog {
 public:
  static constexpr std::size_t places = 1024;

  /// False if it is full or closed.
  [[gnu::always_inline]] bool add(std::uint64_t hash) noexcept {
    const std::size_t end = end_.load(std::memory_order_relaxed);
    if (end >= room_.load(std::memory_order_relaxed)) return false;
    hashes_[end] = hash;
    end_.store(end + 1, std::memory_order_release);
    return true;
  }

  /// Those added since the last call.
  std::span<const std::uint64_t> take() noexcept {
    const std::size_t start = std::exchange(taken_, end_.load(std::memory_order_acquire));
    return std::span(hashes_).subspan(start, taken_ - start);
  }

  /// For its own thread. It begins empty.
  void open() noexcept {
    taken_ = 0;
    end_.store(0, std::memory_order_relaxed);
    room_.store(places, std::memory_order_relaxed);
  }
  /// One more may yet slip in.
  void close() noexcept { room_.store(0, std::memory_order_relaxed); }

 private:
  std::atomic<std::size_t> end_{0};
  std::atomic<std::size_t> room_{0};
  std::size_t taken_ = 0;
  std::array<std::uint64_t, places> hashes_{};
};

}  // namespace levee::detail
