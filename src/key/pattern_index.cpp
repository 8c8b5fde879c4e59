#include "key/pattern_index.hpp"

#include <utility>

namespace levee::key {

void PatternIndex::add(std::string name, const Pattern& pattern) {
  by_prefix_.emplace(pattern.prefix(), Named{std::move(name), pattern});
}

const PatternIndex::Named* PatternIndex::find_overlap(std::string_view name,
                                                      const Pattern& pattern) const {
  const std::string_view prefix = pattern.prefix();
  for (std::size_t length = 0; length <= prefix.size(); ++length) {
    const std::string_view start = prefix.substr(0, length);
    const auto is_candidate = [&](const std::string& other) {
      return start == prefix ? other.starts_with(prefix) : other == start;
    };
    for (auto at = by_prefix_.lower_bound(start); at != by_prefix_.end() && is_candidate(at->first);
         ++at) {
      const Named& other = at->second;
      if (other.name != name && other.pattern.overlaps(pattern)) return &other;
    }
  }
  return nullptr;
}

}  // namespace levee::key
