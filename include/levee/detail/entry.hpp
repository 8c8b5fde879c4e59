#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <levee/clock.hpp>
#include <levee/detail/thread_record.hpp>

namespace levee::detail {

/// How many times a cache has been cleared. An entry of an earlier era is dead.
using Era = std::uint64_t;

/// The header of a key and its value, which follow it in the same block. An entry does not change
/// once it is in the table: a write makes a new one.
class Entry {
 public:
  static constexpr unsigned era_bits = 22;

  /// With `idles`, the block has room for the idle deadline before the header.
  Entry(std::uint16_t space, bool has_value, bool idles) noexcept
      : about_(space | (has_value ? has_value_bit : 0) | (idles ? idles_bit : 0)) {}

  /// A copy of the header, which nobody holds yet.
  Entry(const Entry& other) noexcept
      : life_(other.life_), about_(other.about_), weight_(other.weight_) {}
  Entry& operator=(const Entry&) = delete;
  ~Entry() = default;

  [[nodiscard]] std::uint16_t space() const noexcept { return static_cast<std::uint16_t>(about_); }
  /// False for a key alone: one known to be absent, or one being loaded.
  [[nodiscard]] bool has_value() const noexcept { return (about_ & has_value_bit) != 0; }
  [[nodiscard]] bool idles() const noexcept { return (about_ & idles_bit) != 0; }
  [[nodiscard]] std::uint32_t weight() const noexcept { return weight_; }
  [[nodiscard]] Instant written() const noexcept { return time_in(about_); }
  [[nodiscard]] Instant expires() const noexcept { return time_in(life_); }
  [[nodiscard]] bool is_of(Era era) const noexcept { return ((life_ ^ era) & low_mask) == 0; }

  [[nodiscard]] std::atomic<Instant>& idle_deadline() const noexcept {
    return *(reinterpret_cast<std::atomic<Instant>*>(const_cast<Entry*>(this)) - 1);
  }

  /// When the entry ends, unless it is read first.
  [[nodiscard]] Instant deadline() const noexcept {
    return idles() ? std::min(expires(), idle_deadline().load(std::memory_order_relaxed))
                   : expires();
  }

  void set_weight(std::size_t weight) noexcept {
    weight_ = static_cast<std::uint32_t>(std::min<std::size_t>(weight, max_weight));
  }
  void set_era(Era era) noexcept { life_ = (life_ & ~low_mask) | (era & low_mask); }
  void set_times(Instant written, Instant expires) noexcept {
    about_ = (about_ & low_mask) | static_cast<std::uint64_t>(written) << era_bits;
    life_ = (life_ & low_mask) | static_cast<std::uint64_t>(expires) << era_bits;
  }

  void add_holder() const noexcept { holders_.fetch_add(1, std::memory_order_relaxed); }
  void remove_holder() const noexcept { holders_.fetch_sub(1, std::memory_order_release); }
  [[nodiscard]] bool is_held() const noexcept {
    return (holders_.load(std::memory_order_acquire) & ~refreshing_bit) != 0;
  }

  /// True for one caller, until `end_refresh`.
  [[nodiscard]] bool begin_refresh() const noexcept {
    return (holders_.load(std::memory_order_relaxed) & refreshing_bit) == 0 &&
           (holders_.fetch_or(refreshing_bit) & refreshing_bit) == 0;
  }
  void end_refresh() const noexcept { holders_.fetch_and(~refreshing_bit); }

  [[nodiscard]] std::byte* payload() const noexcept {
    return reinterpret_cast<std::byte*>(const_cast<Entry*>(this) + 1);
  }

  [[nodiscard]] std::byte* block() const noexcept { return payload() - block_size(0); }
  [[nodiscard]] std::size_t block_size(std::size_t payload_size) const noexcept {
    return header_size(idles()) + payload_size;
  }
  static constexpr std::size_t header_size(bool idles) noexcept {
    return (idles ? sizeof(Instant) : 0) + sizeof(Entry);
  }

  /// An entry this heavy, or heavier, is never kept.
  static constexpr std::uint32_t max_weight = UINT32_MAX;

 private:
  static constexpr std::uint64_t low_mask = (1U << era_bits) - 1;
  static constexpr std::uint64_t has_value_bit = 1U << 16;
  static constexpr std::uint64_t idles_bit = 1U << 17;
  static constexpr std::uint32_t refreshing_bit = 1U << 31;

  static Instant time_in(std::uint64_t word) noexcept {
    return static_cast<Instant>(word >> era_bits);
  }

  std::uint64_t life_ = 0;  // expires, era
  std::uint64_t about_;     // written, flags, space
  mutable std::atomic<std::uint32_t> holders_{0};
  std::uint32_t weight_ = 1;
};

static_assert(sizeof(Entry) == 24);

/// Keeps one entry from being freed: through a hazard, which writes to no shared memory, or else by
/// being counted among the entry's holders.
class Guard {
 public:
  Guard() = default;
  /// Takes over a hazard that names `entry` or, with none, a count already added.
  Guard(const Entry* entry, Hazard* hazard) noexcept : entry_(entry), hazard_(hazard) {}
  /// The caller must be keeping `entry` alive by some other means.
  explicit Guard(const Entry* entry) noexcept : entry_(entry) {
    if (entry != nullptr) entry->add_holder();
  }

  Guard(const Guard& other) noexcept : Guard(other.entry_) {}
  Guard(Guard&& other) noexcept
      : entry_(std::exchange(other.entry_, nullptr)),
        hazard_(std::exchange(other.hazard_, nullptr)) {}
  Guard& operator=(Guard other) noexcept {
    std::swap(entry_, other.entry_);
    std::swap(hazard_, other.hazard_);
    return *this;
  }

  ~Guard() {
    if (hazard_ != nullptr) {
      hazard_->store(nullptr, std::memory_order_release);
    } else if (entry_ != nullptr) {
      entry_->remove_holder();
    }
  }

  explicit operator bool() const noexcept { return entry_ != nullptr; }
  const Entry& operator*() const noexcept { return *entry_; }
  const Entry* operator->() const noexcept { return entry_; }

  /// A guard taken apart, which a function can return in registers.
  struct Parts {
    const Entry* entry = nullptr;
    Hazard* hazard = nullptr;
  };
  Parts release() noexcept {
    return {std::exchange(entry_, nullptr), std::exchange(hazard_, nullptr)};
  }

 private:
  const Entry* entry_ = nullptr;
  Hazard* hazard_ = nullptr;
};

/// A key of any type, to be found among entries.
struct KeyRef {
  std::uint64_t hash;
  std::uint16_t space;
  const void* key;
  bool (*equals)(const Entry&, const void* key);

  [[nodiscard]] bool matches(const Entry& entry) const {
    return entry.space() == space && equals(entry, key);
  }
};

}  // namespace levee::detail
