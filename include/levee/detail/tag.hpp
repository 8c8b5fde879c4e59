#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace levee::detail {

/// Shared by the entries that have had one tag since it was last invalidated.
struct Tag {
  explicit Tag(std::uint64_t hash) : subject(hash) {}

  std::uint64_t subject;
  std::atomic<bool> is_invalid{false};
};

using Tags = std::vector<std::shared_ptr<const Tag>>;

inline bool are_valid(const Tags& tags) noexcept {
  return std::ranges::none_of(tags, [](const auto& tag) { return tag->is_invalid.load(); });
}

}  // namespace levee::detail
