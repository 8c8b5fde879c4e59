#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include <levee/clock.hpp>
#include <levee/detail/tag.hpp>
#include <levee/detail/thread_record.hpp>

namespace levee::detail {

/// How many times a cache has been cleared. An entry of an earlier era is dead.
using Era = std::uint64_t;

/// The header of a key and its value, which follow it in the same block. An entry does not change
/// once it is in the table: a write makes a new one.
class Entry {
 public:
  using Word = std::atomic<Instant>;

  /// How many words the block has before the header, for what only some caches need.
  enum class Prefix : std::uint8_t {
    none,
    origin,  ///< When the entry was written, and its space. Without it both are zero.
    idle,    ///< That, and when the entry ends unless it is read.
    tagged,  ///< Those, and its tags.
  };

  static constexpr unsigned era_bits = 22;
  /// An entry this heavy, or heavier, is never kept.
  static constexpr std::uint32_t max_weight = UINT32_MAX;

  static constexpr std::size_t header_size(Prefix prefix) noexcept {
    return static_cast<std::size_t>(prefix) * sizeof(Word) + sizeof(Entry);
  }

  /// Makes a header at the start of `block`.
  static Entry* make(void* block, Prefix prefix, std::uint16_t space, bool has_value) noexcept {
    auto* words = static_cast<Word*>(block);
    if (prefix == Prefix::tagged) ::new (words++) Word(0);
    if (prefix >= Prefix::idle) ::new (words++) Word(never);
    if (prefix != Prefix::none) ::new (words++) Word(space);
    return ::new (words)
        Entry(static_cast<std::uint32_t>(prefix) | (has_value ? has_value_bit : 0));
  }

  /// Makes a copy of this header, which nobody holds yet, at the start of `block`.
  Entry* copy_to(void* block) const noexcept {
    Entry* copy = make(block, prefix(), space(), has_value());
    copy->set_times(written(), expires());
    copy->set_era(era());
    copy->weight_ = weight_;
    if (idles()) copy->idle_deadline() = idle_deadline().load();
    if (tags() != nullptr) copy->set_tags(*tags());
    return copy;
  }

  /// False for a key alone: one known to be absent, or one being loaded.
  [[nodiscard]] bool has_value() const noexcept { return (flags() & has_value_bit) != 0; }
  [[nodiscard]] bool idles() const noexcept { return prefix() >= Prefix::idle; }
  [[nodiscard]] std::uint32_t weight() const noexcept { return weight_; }
  [[nodiscard]] std::uint16_t space() const noexcept {
    return static_cast<std::uint16_t>(origin());
  }
  [[nodiscard]] Instant written() const noexcept {
    return static_cast<Instant>(origin() >> era_bits);
  }
  [[nodiscard]] Instant expires() const noexcept { return static_cast<Instant>(life_ >> era_bits); }
  [[nodiscard]] Word& idle_deadline() const noexcept { return word_before(2); }

  /// Null if it has none.
  [[nodiscard]] const Tags* tags() const noexcept {
    return prefix() == Prefix::tagged
               ? std::bit_cast<const Tags*>(word_before(3).load(std::memory_order_relaxed))
               : nullptr;
  }
  /// Requires that prefix. Whoever destroys the entry deletes them.
  void set_tags(Tags tags) {
    word_before(3).store(std::bit_cast<Instant>(new Tags(std::move(tags))),
                         std::memory_order_relaxed);
  }

  /// Zero if the entry does not know.
  [[nodiscard]] Duration age(Instant now) const noexcept {
    return Duration(prefix() == Prefix::none ? 0 : std::max<Instant>(0, now - written()));
  }

  /// When the entry ends, unless it is read first.
  [[nodiscard]] Instant deadline() const noexcept {
    return idles() ? std::min(expires(), idle_deadline().load(std::memory_order_relaxed))
                   : expires();
  }

  /// The part of an era that an entry keeps.
  static std::uint32_t kept_of(Era era) noexcept { return era & era_mask; }
  [[nodiscard]] std::uint32_t era() const noexcept { return kept_of(life_); }
  [[nodiscard]] bool is_of(Era full) const noexcept { return era() == kept_of(full); }

  void set_weight(std::size_t weight) noexcept {
    weight_ = static_cast<std::uint32_t>(std::min<std::size_t>(weight, max_weight));
  }
  void set_era(Era era) noexcept { life_ = (life_ & ~era_mask) | kept_of(era); }
  void set_times(Instant written, Instant expires) noexcept {
    life_ = static_cast<std::uint64_t>(expires) << era_bits | era();
    if (prefix() == Prefix::none) return;
    const std::uint64_t word = static_cast<std::uint64_t>(written) << era_bits | space();
    word_before(1).store(static_cast<Instant>(word), std::memory_order_relaxed);
  }

  void add_holder() const noexcept { state_.fetch_add(one_holder, std::memory_order_relaxed); }
  void remove_holder() const noexcept { state_.fetch_sub(one_holder, std::memory_order_release); }
  [[nodiscard]] bool is_held() const noexcept {
    return state_.load(std::memory_order_acquire) >= one_holder;
  }

  /// True for one caller, until `end_refresh`.
  [[nodiscard]] bool begin_refresh() const noexcept {
    return (flags() & refreshing_bit) == 0 &&
           (state_.fetch_or(refreshing_bit) & refreshing_bit) == 0;
  }
  void end_refresh() const noexcept { state_.fetch_and(~refreshing_bit); }

  [[nodiscard]] std::byte* payload() const noexcept {
    return reinterpret_cast<std::byte*>(const_cast<Entry*>(this) + 1);
  }
  [[nodiscard]] std::size_t header_size() const noexcept { return header_size(prefix()); }
  [[nodiscard]] std::byte* block() const noexcept { return payload() - header_size(); }

 private:
  static constexpr std::uint64_t era_mask = (1U << era_bits) - 1;
  static constexpr std::uint32_t prefix_mask = 3;
  static constexpr std::uint32_t has_value_bit = 4;
  static constexpr std::uint32_t refreshing_bit = 8;
  static constexpr std::uint32_t one_holder = 16;

  explicit Entry(std::uint32_t flags) noexcept : state_(flags) {}

  [[nodiscard]] std::uint32_t flags() const noexcept {
    return state_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] Prefix prefix() const noexcept {
    return static_cast<Prefix>(flags() & prefix_mask);
  }
  [[nodiscard]] Word& word_before(int count) const noexcept {
    return *(reinterpret_cast<Word*>(const_cast<Entry*>(this)) - count);
  }
  [[nodiscard]] std::uint64_t origin() const noexcept {
    if (prefix() == Prefix::none) return 0;
    return static_cast<std::uint64_t>(word_before(1).load(std::memory_order_relaxed));
  }

  std::uint64_t life_ = 0;                    // expires, era
  mutable std::atomic<std::uint32_t> state_;  // holders, flags
  std::uint32_t weight_ = 1;
};

static_assert(sizeof(Entry) == 16);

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

  // Were it ever called out of line, a hit would have to keep the guard in memory.
  [[gnu::always_inline]] ~Guard() {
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
