#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace levee::engine {

/// One thread's reads, on their way to being counted. That thread adds to it with no lock, and one
/// other at a time takes from it.
class ReadRing {
 public:
  struct Read {
    std::uint64_t hash;
    std::uint32_t bytes;
    std::uint16_t space;
    /// Its key's text, if it has any, is in the places that follow.
    std::uint16_t key_size : 10;
    /// It stands for 2 to this power of reads.
    std::uint16_t scale : 6;
  };
  static constexpr std::size_t places = 2048;

  /// False if there is no room.
  [[gnu::always_inline]] bool add(const Read& read, std::string_view key) noexcept {
    const std::size_t end = end_.load(std::memory_order_relaxed);
    const std::size_t next = end + 1 + places_for(key.size());
    if (next - start_.load(std::memory_order_acquire) > places) return false;
    reads_[end % places] = read;
    if (!key.empty()) std::memcpy(&reads_[end % places + 1], key.data(), key.size());
    end_.store(next, std::memory_order_release);
    return true;
  }

  /// Calls `visit(read, key)` for each, after `begin(places used)` and a little after
  /// `expect(hash)`.
  template <class Begin, class Expect, class Visit>
  void take(Begin begin, Expect expect, Visit visit) {
    constexpr std::size_t ahead = 16;
    const std::size_t end = end_.load(std::memory_order_acquire);
    std::size_t next = start_.load(std::memory_order_relaxed);
    begin(end - next);
    std::size_t expected = next;
    while (next < end) {
      for (; expected < std::min(end, next + ahead);
           expected += 1 + places_for(reads_[expected % places].key_size))
        expect(reads_[expected % places].hash);
      const Read& read = reads_[next % places];
      next += 1 + places_for(read.key_size);
      visit(read, std::string_view(reinterpret_cast<const char*>(&read + 1), read.key_size));
    }
    start_.store(end, std::memory_order_release);
  }

  [[nodiscard]] bool empty() const { return start_ == end_; }

 private:
  static constexpr std::size_t places_for(std::size_t key_size) {
    return (key_size + sizeof(Read) - 1) / sizeof(Read);
  }

  alignas(64) std::atomic<std::size_t> start_{0};
  std::atomic<std::size_t> end_{0};
  /// With room for a text to run past the end.
  std::array<Read, places + 1024 / sizeof(Read)> reads_{};
};

}  // namespace levee::engine
