#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

// Comparing the names that people type. Case is folded in ASCII only, whatever the locale.

namespace levee::text {

inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | ' ') : c; }

/// Whether `word`, in any case, is `lower`.
inline bool is_word(std::string_view word, std::string_view lower) {
  return std::ranges::equal(word, lower, {}, to_lower);
}

inline std::string lower(std::string_view name) {
  std::string result(name);
  for (char& c : result) c = to_lower(c);
  return result;
}

/// With spaces for the characters that would break a line or drive a terminal.
inline std::string on_one_line(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return result;
}

/// Such as `1 key` or `2 keys`.
inline std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

/// The fewest insertions, deletions, replacements and swaps of neighbours between two names.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// "; did you mean 'NAME'?" for the known name nearest to `typed`, or nothing if none is near.
template <class Names>
std::string did_you_mean(std::string_view typed, const Names& known) {
  constexpr std::size_t longest_compared = 128;
  const std::string wanted = lower(typed.substr(0, longest_compared));
  const std::size_t near = std::max<std::size_t>(1, wanted.size() / 3);
  std::size_t best = near + 2;
  std::string suggestion;
  for (const auto& each : known) {
    const std::string name = lower(each);
    std::size_t distance = edit_distance(wanted, name);
    if (distance > near) {
      // A name with a word dropped or added, such as `concurrency` or `ttl_seconds`, comes second.
      const bool nested = std::min(name.size(), wanted.size()) >= 3 &&
                          (name.find(wanted) != std::string::npos || wanted.starts_with(name) ||
                           wanted.ends_with(name));
      if (!nested) continue;
      distance = near + 1;
    }
    if (distance < best) {
      best = distance;
      suggestion = "; did you mean '" + std::string(each) + "'?";
    }
  }
  return suggestion;
}

}  // namespace levee::text
