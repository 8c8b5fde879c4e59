#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include <levee/detail/entry.hpp>
#include <levee/detail/segmented_array.hpp>

namespace levee::detail {

/// Takes a cache line from the other cores ahead of a write.
inline void prefetch_to_write(const void* address) noexcept {
#ifdef __x86_64__
  // The builtin fetches for reading unless the whole program is built for a newer processor.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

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
              std::uint64_t{serial} << 48 | std::uint64_t{hits} << 62) {}

  [[nodiscard]] Role role() const noexcept { return static_cast<Role>(word_ & 7); }
  [[nodiscard]] bool holds_entry() const noexcept { return (word_ & 1) != 0; }
  [[nodiscard]] unsigned serial() const noexcept { return (word_ >> 48) & serial_mask; }
  [[nodiscard]] unsigned hits() const noexcept { return static_cast<unsigned>(word_ >> 62); }
  [[nodiscard]] Entry* entry() const noexcept { return target<Entry>(); }

  template <class T>
  [[nodiscard]] T* target() const noexcept {
    return std::bit_cast<T*>(word_ & 0xffff'ffff'fff8);
  }

  [[nodiscard]] Slot with_one_more_hit() const noexcept {
    Slot next = *this;
    next.word_ += std::uint64_t{1} << 62;
    return next;
  }

  bool operator==(const Slot&) const = default;

 private:
  std::uint64_t word_ = 0;
};

/// One cache line. A bucket that overflows gives its last slot to a link to another.
struct alignas(64) Bucket {
  static constexpr unsigned width = 7;
  static constexpr std::uint64_t locked = std::uint64_t{1} << 63;
  static constexpr std::uint64_t linked = std::uint64_t{1} << 62;

  /// Never zero, which marks an empty slot. It comes from the 32 bits that a ticket keeps.
  static std::uint8_t tag_of(std::uint64_t hash) noexcept {
    const auto tag = static_cast<std::uint8_t>(hash >> 24);
    return static_cast<std::uint8_t>(tag + (tag == 0 ? 1 : 0));
  }

  /// The top bit of each byte of `control` that equals `tag`.
  static std::uint64_t find_tag(std::uint64_t control, std::uint8_t tag) noexcept {
    constexpr std::uint64_t low_seven = 0x7f7f'7f7f'7f7f'7f7f;
    const std::uint64_t difference = control ^ (0x0001'0101'0101'0101ULL * tag);
    return ~(((difference & low_seven) + low_seven) | difference) & tag_tops;
  }

  static std::uint64_t find_occupied(std::uint64_t control) noexcept {
    return find_tag(control, 0) ^ tag_tops;
  }

  static unsigned first_of(std::uint64_t found) noexcept {
    return static_cast<unsigned>(__builtin_ctzll(found)) / 8;
  }

  /// A tag byte for each slot, then the flags.
  std::atomic<std::uint64_t> control;
  std::array<std::atomic<Slot>, width> slots;

 private:
  static constexpr std::uint64_t tag_tops = 0x0080'8080'8080'8080;
};

/// The readers' half of the hash table. It grows by linear hashing, one bucket at a time, and no
/// bucket is ever freed, so only entries need guarding.
class TableView {
 public:
  /// Finds an entry without a lock. `matches` is the inlined twin of `key().matches`; `key` is
  /// called only off the usual path.
  template <class Matches, class Key>
  [[gnu::always_inline]] Guard find(ThreadRecord& thread, std::uint64_t hash, bool count_hit,
                                    Matches matches, Key key) const {
    const Shape shape = shape_.load(std::memory_order_acquire);
    Bucket& bucket = buckets_[shape.index_of(hash)];
    const std::uint64_t control = bucket.control.load(std::memory_order_acquire);
    if (const std::uint64_t found = Bucket::find_tag(control, Bucket::tag_of(hash))) [[likely]] {
      Hazard& hazard = thread.hazards[0];
      if (hazard.load(std::memory_order_acquire) == nullptr) [[likely]] {
        auto& cell = bucket.slots[Bucket::first_of(found)];
        if (Guard guard = try_slot(thread, hazard, cell, count_hit, matches)) [[likely]] {
          return guard;
        }
      }
    } else if ((control & Bucket::linked) == 0 &&
               shape_.load(std::memory_order_acquire).count == shape.count) {
      return {};
    }
    const Guard::Parts found = search(key(), count_hit);
    return {found.entry, found.hazard};
  }

  void prefetch_bucket(std::uint64_t hash) const noexcept { __builtin_prefetch(&bucket_of(hash)); }

  void prefetch_bucket_to_write(std::uint64_t hash) const noexcept {
    prefetch_to_write(&bucket_of(hash));
  }

  /// Once the bucket is in the processor's cache: fetches the start of the likely entry.
  void prefetch_entry(std::uint64_t hash) const noexcept {
    const Bucket& bucket = bucket_of(hash);
    const std::uint64_t control = bucket.control.load(std::memory_order_relaxed);
    const std::uint64_t found = Bucket::find_tag(control, Bucket::tag_of(hash));
    if (found == 0 && (control & Bucket::linked) == 0) return;
    const unsigned index = found == 0 ? Bucket::width - 1 : Bucket::first_of(found);
    const auto* lines = bucket.slots[index].load(std::memory_order_relaxed).target<Bucket>();
    for (int line = 0; line < 3; ++line) __builtin_prefetch(lines + line);
  }

 protected:
  struct alignas(8) Shape {
    std::uint32_t count;
    std::uint32_t mask;  // the smallest run of ones that covers every index

    [[nodiscard]] std::uint32_t index_of(std::uint64_t hash) const noexcept {
      const std::uint32_t index = static_cast<std::uint32_t>(hash) & mask;
      // Buckets past the count are yet to be split off. A branch here would be a coin toss.
      return index & (mask >> static_cast<unsigned>(index >= count));
    }
  };

  [[nodiscard]] Bucket& bucket_of(std::uint64_t hash) const noexcept {
    return buckets_[shape_.load(std::memory_order_acquire).index_of(hash)];
  }

  std::atomic<Shape> shape_{};
  SegmentedArray<Bucket, 3> buckets_;

 private:
  template <class Matches>
  [[gnu::always_inline]] static Guard try_slot(const ThreadRecord& thread, Hazard& hazard,
                                               std::atomic<Slot>& cell, bool count_hit,
                                               Matches matches) {
    Slot slot = cell.load(std::memory_order_acquire);
    if (!slot.holds_entry()) [[unlikely]] {
      return {};
    }
    thread.publish<const void*>(hazard, slot.entry());
    Guard guard(slot.entry(), &hazard);
    // Still in the table after the hazard was set: whoever removes it will see the hazard.
    if (cell.load() != slot || !matches(*guard)) [[unlikely]] {
      return {};
    }
    if (count_hit && slot.hits() < Slot::max_hits) {
      cell.compare_exchange_weak(slot, slot.with_one_more_hit(), std::memory_order_relaxed);
    }
    return guard;
  }

  [[nodiscard]] Guard::Parts search(const KeyRef& key, bool count_hit) const;
};

}  // namespace levee::detail
