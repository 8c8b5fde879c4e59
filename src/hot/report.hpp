#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hot/rules.hpp"

// What nodes tell each other of their reads. Decoding throws text::Malformed, also for a later
// format.

namespace levee::hot {

/// Some reads of one key, none of them before `since`.
struct Reads {
  bool operator==(const Reads&) const = default;

  std::string key;
  std::uint32_t count = 0;
  Instant since = 0;
  Terms terms{};
};

/// Reads up to `time`. In a group, its times are on the log's clock.
struct Report {
  bool operator==(const Report&) const = default;

  static Report decode(std::string_view text);
  [[nodiscard]] std::string encode() const;

  Instant time = 0;
  std::vector<Reads> reads{};
};

/// One node's most read keys.
struct Chart {
  static Chart decode(std::string_view text);
  [[nodiscard]] std::string encode() const;

  std::uint64_t node = 0;
  std::vector<TopKey> keys{};
};

}  // namespace levee::hot
