#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include <levee/detail/entry.hpp>

namespace levee::detail {

/// What a slot points to and, for an entry, where the eviction policy keeps it.
enum class Role : std::uint8_t { small = 1, main = 3, pinned = 5, flight = 2, link = 4 };

/// One word of the table: a 48-bit pointer, its role in the low bits, and in the high bits a count
/// of hits and the serial number by which the policy's queues know the entry.
class Slot {
 public:
  static constexpr unsigned max_hits = 3;
  static constexpr unsigned serial_mask = (1U << 14) - 1;

  Slot() = default;
  Slot(const void* target, Role role, unsigned serial = 0, unsigned hits = 0) noexcept
      : word_(reinterpret_cast<std::uintptr_t>(target) | static_cast<std::uint64_t>(role) |
              std::uint64_t{serial} << 48 | hits * one_hit) {}

  [[nodiscard]] Role role() const noexcept { return static_cast<Role>(word_ & 7); }
  [[nodiscard]] bool holds_entry() const noexcept { return (word_ & 1) != 0; }
  [[nodiscard]] unsigned serial() const noexcept { return (word_ >> 48) & serial_mask; }
  /// Stops at `max_hits`, after which a hit writes nothing.
  [[nodiscard]] unsigned hits() const noexcept { return static_cast<unsigned>(word_ / one_hit); }
  [[nodiscard]] Entry* entry() const noexcept { return target<Entry>(); }

  template <class T>
  [[nodiscard]] T* target() const noexcept {
    return std::bit_cast<T*>(word_ & 0xffff'ffff'fff8);
  }

  bool operator==(const Slot&) const = default;

 private:
  friend class Cell;
  static constexpr std::uint64_t one_hit = std::uint64_t{1} << 62;

  explicit Slot(std::uint64_t word) noexcept : word_(word) {}

  std::uint64_t word_ = 0;
};

/// An atomic Slot. Changes to its hits need no lock, and are dropped if the slot has changed.
class Cell {
 public:
  [[nodiscard]] Slot load() const noexcept { return Slot(word_.load()); }
  void store(Slot slot) noexcept { word_.store(slot.word_, std::memory_order_release); }

  void count_hit(Slot seen) noexcept {
    if (seen.hits() < Slot::max_hits) change(seen, seen.word_ + Slot::one_hit);
  }
  void set_hits(Slot seen, unsigned hits) noexcept {
    if (seen.hits() != hits) change(seen, seen.word_ % Slot::one_hit + hits * Slot::one_hit);
  }

 private:
  void change(Slot seen, std::uint64_t word) noexcept {
    word_.compare_exchange_strong(seen.word_, word, std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> word_;
};

/// One cache line. A bucket that overflows gives its last slot to a link to another.
struct alignas(64) Bucket {
  static constexpr unsigned width = 7;
  static constexpr std::uint64_t locked = std::uint64_t{1} << 63;
  static constexpr std::uint64_t linked = std::uint64_t{1} << 62;

  /// Never zero, which marks an empty slot. It comes from the 32 bits that a ticket keeps.
  static std::uint8_t tag_of(std::uint64_t hash) noexcept {
    const std::uint32_t tag = static_cast<std::uint32_t>(hash) >> 24;
    return static_cast<std::uint8_t>(tag + (tag < 1 ? 1 : 0));
  }

  /// A bit for each slot whose tag in `control` is `tag`.
  static unsigned find_tag(std::uint64_t control, std::uint8_t tag) noexcept {
#ifdef __SSE2__
    const __m128i wanted =
        _mm_shuffle_epi32(_mm_cvtsi32_si128(static_cast<int>(tag * 0x01010101U)), 0);
    const __m128i equal =
        _mm_cmpeq_epi8(_mm_cvtsi64_si128(static_cast<long long>(control)), wanted);
    return static_cast<unsigned>(_mm_movemask_epi8(equal)) & all_slots;
#else
    constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
    const std::uint64_t difference = control ^ ones * tag;
    const std::uint64_t is_zero =
        ~(((difference & ones * 0x7f) + ones * 0x7f) | difference) >> 7 & ones;
    return static_cast<unsigned>(is_zero * 0x0102'0408'1020'4080 >> 56) & all_slots;
#endif
  }

  static unsigned find_occupied(std::uint64_t control) noexcept {
    return find_tag(control, 0) ^ all_slots;
  }

  static unsigned first_of(unsigned found) noexcept {
    return static_cast<unsigned>(__builtin_ctz(found));
  }

  /// A tag byte for each slot, then the flags.
  std::atomic<std::uint64_t> control;
  std::array<Cell, width> slots;

 private:
  static constexpr unsigned all_slots = (1U << width) - 1;
};

}  // namespace levee::detail
