#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "key/pattern.hpp"

namespace {

using levee::key::Pattern;

void require(bool holds) {
  if (!holds) std::abort();
}

std::optional<Pattern> pattern_of(const std::string& text) {
  try {
    return Pattern(text);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

/// Whether `key` matches. If it does, its id must be its own id, and split into every part.
bool check_match(const Pattern& pattern, const std::string& key) {
  std::string scratch;
  const auto id = pattern.match(key, scratch);
  if (!id) return false;
  const std::string canonical = pattern.prefix() + std::string(*id);
  std::string other_scratch;
  require(canonical.size() <= key.size());
  require(pattern.match(canonical, other_scratch) == id);
  require(pattern.split(*id).size() == pattern.placeholders().size());
  return true;
}

}  // namespace

// The input is three lines: a key and two patterns.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream lines(std::string(reinterpret_cast<const char*>(data), size));
  const auto next_line = [&] {
    std::string line;
    std::getline(lines, line);
    return line;
  };
  const std::string key = next_line();
  const auto first = pattern_of(next_line());
  const auto second = pattern_of(next_line());
  if (!first) return 0;
  const bool matches_first = check_match(*first, key);
  require(first->overlaps(*first));
  if (!second) return 0;
  require(first->overlaps(*second) == second->overlaps(*first));
  if (check_match(*second, key) && matches_first) require(first->overlaps(*second));
  return 0;
}
