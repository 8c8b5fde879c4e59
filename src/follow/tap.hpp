#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "follow/changes.hpp"

namespace levee::follow {

/// How the rows of one table bear on a watch. That is the watch's own table, a partition of it, or
/// a parent whose changes cascade to it.
struct Tap {
  std::size_t watch = 0;
  std::vector<source::Column> keys{};
  std::optional<std::set<std::string>> used{};
  /// The columns' names, where the stream has none.
  std::vector<std::string> layout{};
  /// If not, only the old values of `keys` can be trusted.
  bool sees_old_values = true;
  bool takes_nulls = false;
  bool takes_inserts = true;
  bool takes_updates = true;
  bool takes_deletes = true;
};

/// By the name that the stream has for the table.
using Taps = std::multimap<std::string, Tap>;

/// One column of a row as the stream has it.
struct Cell {
  /// In a new row, a missing value is one that has not changed.
  enum class State : std::uint8_t { missing, null, present };

  bool operator==(const Cell&) const = default;

  State state = State::missing;
  std::string_view bytes{};
};

struct RowChange {
  /// As a key spells it, or nothing if that cannot be told.
  using Spell = std::function<std::optional<std::string>(const source::Column&, std::size_t index,
                                                         std::string_view bytes)>;

  /// Empty for an insert.
  std::span<const Cell> before;
  /// Empty for a delete.
  std::span<const Cell> after;
  std::span<const std::string> names;
  const Spell& spell;
};

/// Adds the row's old and new keys, unless nothing that the tap uses has changed. If a key cannot
/// be told, it adds the whole table.
void note_row(const Tap& tap, const RowChange& row, Changes& changes);

}  // namespace levee::follow
