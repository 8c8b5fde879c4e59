#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace levee::test {

/// One call on one key. Values are distinct, and zero is "none".
struct Operation {
  std::uint64_t began = 0;
  std::uint64_t ended = 0;
  std::optional<int> saw{};
  std::optional<bool> saw_any{};
  std::optional<int> wrote{};
};

/// Searches for an order of up to 64 operations that respects real time and in which each sees what
/// was last written. With `may_evict`, the value may also vanish at any moment.
inline bool is_linearizable(const std::vector<Operation>& history, int initial, bool may_evict) {
  using State = std::pair<std::uint64_t, int>;  // the operations left, and the value
  std::set<State> seen;
  std::vector<State> open{{history.empty() ? 0 : UINT64_MAX >> (64 - history.size()), initial}};
  while (!open.empty()) {
    const auto [left, value] = open.back();
    open.pop_back();
    if (left == 0) return true;
    if (!seen.emplace(left, value).second) continue;
    if (may_evict) open.emplace_back(left, 0);

    std::uint64_t first_end = UINT64_MAX;
    for (std::size_t i = 0; i < history.size(); ++i) {
      if ((left >> i & 1) != 0) first_end = std::min(first_end, history[i].ended);
    }
    for (std::size_t i = 0; i < history.size(); ++i) {
      const Operation& next = history[i];
      if ((left >> i & 1) != 0 && next.began < first_end && next.saw.value_or(value) == value &&
          next.saw_any.value_or(value != 0) == (value != 0)) {
        open.emplace_back(left & ~(std::uint64_t{1} << i), next.wrote.value_or(value));
      }
    }
  }
  return false;
}

}  // namespace levee::test
