#pragma once

#include <chrono>
#include <cstdint>

namespace levee {

/// Counts since the cache was made.
struct Stats {
  /// Reads answered from memory, those of keys known to be absent included.
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  /// Calls of the loader, or trips to the database. One may load many keys.
  std::uint64_t loads = 0;
  std::uint64_t loaded_keys = 0;
  /// Of `loaded_keys`, those that ended in an error.
  std::uint64_t failed_keys = 0;
  std::chrono::nanoseconds load_time{0};
  /// Entries removed to stay within the bound.
  std::uint64_t evictions = 0;
  std::uint64_t expirations = 0;
  /// Of the misses' loads, those that the shared tier answered.
  std::uint64_t shared_hits = 0;
  /// Entries of the shared tier that were damaged or not Levee's, or that the Codec refused.
  std::uint64_t foreign_entries = 0;
  /// Of the misses, those that got a stale value, the fallback, or the filter's refusal.
  std::uint64_t stale_reads = 0;
  std::uint64_t fallback_reads = 0;
  std::uint64_t filtered_reads = 0;
  /// Keys that were not loaded, to spare the source.
  std::uint64_t shed_keys = 0;
  /// Values that came in over `warn_value_size`, and over `max_value_size`.
  std::uint64_t big_values = 0;
  std::uint64_t oversized_values = 0;

  Stats& operator+=(const Stats& other) noexcept {
    hits += other.hits;
    misses += other.misses;
    loads += other.loads;
    loaded_keys += other.loaded_keys;
    failed_keys += other.failed_keys;
    load_time += other.load_time;
    evictions += other.evictions;
    expirations += other.expirations;
    shared_hits += other.shared_hits;
    foreign_entries += other.foreign_entries;
    stale_reads += other.stale_reads;
    fallback_reads += other.fallback_reads;
    filtered_reads += other.filtered_reads;
    shed_keys += other.shed_keys;
    big_values += other.big_values;
    oversized_values += other.oversized_values;
    return *this;
  }

  [[nodiscard]] double hit_ratio() const noexcept {
    return hits == 0 ? 0.0 : static_cast<double>(hits) / static_cast<double>(hits + misses);
  }
};

enum class RemovalCause : std::uint8_t { erased, replaced, cleared, expired, evicted };

}  // namespace levee
