#include "follow/tap.hpp"

#include <algorithm>
#include <utility>

#include "source/sql/connection.hpp"

namespace levee::follow {
namespace {

using enum Cell::State;

bool touches(const Tap& tap, const RowChange& row) {
  for (std::size_t i = 0; i < row.after.size(); ++i) {
    const bool looks_same = row.after[i] == row.before[i];
    if (row.after[i].state == missing || (looks_same && tap.sees_old_values)) continue;
    const std::string name = i < row.names.size() ? row.names[i] : "";
    const bool is_key = std::ranges::count(tap.keys, name, &source::Column::name) > 0;
    if (is_key ? !looks_same : !tap.used || tap.used->contains(name)) return true;
  }
  return false;
}

enum class KeyState : std::uint8_t { known, has_null, unknown };

/// What `cells` lacks is taken from `unchanged`.
KeyState read_key(const Tap& tap, const RowChange& row, std::span<const Cell> cells,
                  std::span<const Cell> unchanged, key::Parts& key) {
  for (const source::Column& column : tap.keys) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(row.names, column.name) - row.names.begin());
    if (index >= std::min(row.names.size(), cells.size())) return KeyState::unknown;
    const Cell& cell =
        cells[index].state == missing && !unchanged.empty() ? unchanged[index] : cells[index];
    if (cell.state == null && !tap.takes_nulls) return KeyState::has_null;
    if (cell.state == null) {
      key.emplace_back(source::sql::null_argument);
      continue;
    }
    auto part = cell.state == present ? row.spell(column, index, cell.bytes) : std::nullopt;
    if (!part || part == source::sql::null_argument) return KeyState::unknown;
    key.push_back(std::move(*part));
  }
  return KeyState::known;
}

}  // namespace

void note_row(const Tap& tap, const RowChange& row, Changes& changes) {
  if (changes.is_whole(tap.watch)) return;
  const bool matters = row.before.empty()  ? tap.takes_inserts
                       : row.after.empty() ? tap.takes_deletes
                                           : tap.takes_updates && touches(tap, row);
  if (!matters) return;

  key::Parts old_key;
  key::Parts new_key;
  const KeyState old_state =
      row.before.empty() ? KeyState::has_null : read_key(tap, row, row.before, {}, old_key);
  const KeyState new_state =
      row.after.empty() ? KeyState::has_null : read_key(tap, row, row.after, row.before, new_key);
  if (tap.keys.empty() || old_state == KeyState::unknown || new_state == KeyState::unknown) {
    changes.add_whole(tap.watch);
    return;
  }
  if (new_state == KeyState::known && (old_state != KeyState::known || new_key != old_key)) {
    changes.add(tap.watch, std::move(new_key), true);
  }
  if (old_state == KeyState::known) changes.add(tap.watch, std::move(old_key), false);
}

}  // namespace levee::follow
