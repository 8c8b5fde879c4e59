#include "follow/session.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

namespace levee::follow {

std::string in_one(const std::vector<std::string>& needs) {
  return fmt::to_string(fmt::join(needs, " Also, "));
}

void require_none(const std::vector<std::string>& needs) {
  if (!needs.empty()) throw std::runtime_error(in_one(needs));
}

std::string misfit(const Watch& watch, const std::optional<source::Table>& now) {
  const std::string& name = watch.table.name;
  if (!now) return fmt::format("table '{}' is gone", name);
  if (now->definition != watch.table.definition) {
    return fmt::format("'{}' has a new definition, which may read other tables; restart Levee",
                       name);
  }
  for (const std::string& key : watch.keys) {
    const source::Column& before = *watch.table.find(key);
    const source::Column* const column = now->find(key);
    if (column == nullptr) return fmt::format("table '{}' has lost its column '{}'", name, key);
    if (column->holds != before.holds || (column->is_loose && !before.is_loose)) {
      return fmt::format("column '{}' of '{}' changed type; restart Levee", key, name);
    }
  }
  const bool is_loose =
      std::ranges::any_of(watch.keys, [&](const auto& key) { return now->find(key)->is_loose; });
  if (is_loose && watch.table.is_unique(watch.keys) && !now->is_unique(watch.keys)) {
    return fmt::format("({}) of '{}' is no longer unique; restart Levee",
                       fmt::join(watch.keys, ", "), name);
  }
  return {};
}

Tap tap_for(std::size_t number, const Watch& watch, const source::Table& now) {
  Tap tap{.watch = number, .takes_nulls = watch.takes_nulls};
  for (const std::string& key : watch.keys) tap.keys.push_back(*now.find(key));
  if (!watch.used) return tap;
  std::set<std::string> used;
  for (const std::string& name : *watch.used) {
    const source::Column* const column = now.find(name);
    // A generated column changes with others, and may not be in the stream itself.
    if (column == nullptr || column->is_generated) return tap;
    used.insert(column->name);
  }
  // A name that stood for another table's column, or for nothing, may now stand for a new one.
  for (const source::Column& column : now.columns) {
    if (watch.table.find(column.name) == nullptr) used.insert(column.name);
  }
  tap.used = std::move(used);
  return tap;
}

}  // namespace levee::follow
