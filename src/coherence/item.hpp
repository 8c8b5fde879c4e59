#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coherence/event.hpp"

namespace levee::coherence {

/// What the shared tier has for a key.
struct Item {
  /// Their numbers are stored.
  enum class Kind : std::uint8_t { lease = 1, value = 2, absent = 3 };

  /// Nothing for bytes that are damaged, foreign, another key's or of another format.
  static std::optional<Item> decode(std::string_view text, Subject key);
  [[nodiscard]] std::string encode(Subject key) const;

  Kind kind = Kind::lease;
  /// What its loader had applied before it asked the source.
  Stamp stamp{};
  /// Of its cache's definition.
  std::uint64_t fingerprint = 0;
  /// On the log's clock, in milliseconds.
  std::uint64_t loaded = 0;
  std::uint64_t expires = 0;
  std::vector<Subject> tags{};
  /// For a lease, what makes it unlike any other.
  std::string value{};
};

/// Says of a partition of the shared tier: no item here that is stamped `from` or later has missed
/// an invalidation of its key up to `through`.
struct Mark {
  /// Nothing if it is unreadable or of another lineage.
  static std::optional<Mark> decode(std::string_view text, std::uint64_t lineage);
  [[nodiscard]] std::string encode(std::uint64_t lineage) const;

  Position from = 0;
  Position through = 0;
};

/// What the shared tier knows a key by.
std::string store_key(std::string_view cache, std::string_view id);

}  // namespace levee::coherence
