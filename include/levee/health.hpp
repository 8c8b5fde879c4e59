#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/clock.hpp>

// How a node's sources and caches are doing. docs/protection.md says what each state means.

namespace levee {

enum class Level : std::uint8_t { healthy, notice, warning, error, critical };

/// What a source or a cache is set to by hand. The first five are a source's lowest `Level`.
enum class Degrade : std::uint8_t {
  off,
  notice,
  warning,
  error,
  critical,
  cache_only,     ///< Hits are served, and nothing is loaded.
  fallback_only,  ///< Every read gets the fallback.
  bypass,         ///< Every read goes to the source.
};

std::string_view to_string(Level level);
std::string_view to_string(Degrade degrade);

struct SourceHealth {
  std::string name{};
  Level level = Level::healthy;
  /// Empty when it is healthy.
  std::string reason{};
  Degrade by_hand = Degrade::off;
  /// The calls that may run at once just now, those that do, and the keys that wait.
  std::size_t concurrency = 0;
  std::size_t running = 0;
  std::size_t waiting = 0;
};

/// The warm-up or scheduled refresh that is running, or else the last one.
struct Warming {
  bool is_running = false;
  std::size_t keys = 0;
  std::size_t done = 0;
  std::size_t failed = 0;
  /// Since one last ended with no trouble.
  std::optional<Duration> since_success{};
  std::string trouble{};
};

struct FilterStatus {
  /// If not, it lets every key through.
  bool is_complete = false;
  std::size_t keys = 0;
  std::size_t bytes = 0;
  std::string trouble{};
};

struct BigValue {
  /// The key's parts, with colons between them.
  std::string id{};
  std::size_t bytes = 0;
};

/// Of entries with their source, since the cache was made.
struct Comparisons {
  std::uint64_t checked = 0;
  /// Of those that differed, the ones that were not invalidated within `max_staleness`, and the
  /// rest.
  std::uint64_t mismatches = 0;
  std::uint64_t in_flight = 0;
};

struct AuditStatus {
  Comparisons found{};
  /// Empty unless the last audit found a mismatch.
  std::string trouble{};
};

/// What caching would have given.
struct ShadowStatus {
  Comparisons found{};
  /// Of the reads, which `Stats` counts as misses.
  std::uint64_t hits = 0;
};

struct CacheHealth {
  /// Its own mode, or else its source's.
  Degrade by_hand = Degrade::off;
  /// Whether that or its source's level keeps it from loading.
  bool is_stopped = false;
  bool is_breaker_open = false;
  /// Nothing for a cache that has never had keys to warm, or has no filter.
  std::optional<Warming> warming{};
  std::optional<FilterStatus> filter{};
  /// The 100 largest over `warn_value_size`, largest first.
  std::vector<BigValue> big_values{};
  std::optional<AuditStatus> audit{};
  std::optional<ShadowStatus> shadow{};
};

/// Something that whoever runs the node should hear of.
struct Alert {
  /// What it is about. Either may be empty.
  std::string source{};
  std::string cache{};
  /// `healthy` for good news.
  Level level = Level::healthy;
  /// A whole sentence.
  std::string text{};
};

}  // namespace levee
