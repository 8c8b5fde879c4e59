#include "follow/mysql/taps.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "follow/mysql/binlog.hpp"
#include "source/mysql/catalog.hpp"
#include "source/sql/tokens.hpp"
#include "text/names.hpp"

namespace levee::follow::mysql {
namespace {

using source::Column;
using source::Table;
using Names = std::vector<std::string>;

struct ForeignKey {
  enum class Action : std::uint8_t { none, cascade, overwrite };

  Names columns;
  /// The table, after its schema if that is another.
  Names parent{};
  Names parent_columns{};
  Action on_delete = Action::none;
  Action on_update = Action::none;
};

/// MariaDB's catalog shows foreign keys only to a user who may do more than read.
std::vector<ForeignKey> foreign_keys(Connection& connection, const Table& table) {
  const std::string definition = connection.execute("show create table " + table.id).at(0).at(1);
  const auto tokens = source::sql::tokenize(definition, source::sql::Dialect::mysql);
  std::vector<ForeignKey> keys;
  std::size_t at = 0;
  const auto take = [&](std::string_view word) {
    const bool is_next = at < tokens.size() && tokens[at].is(word);
    if (is_next) ++at;
    return is_next;
  };
  const auto names_until = [&](std::string_view end) {
    Names names;
    for (; at < tokens.size() && !take(end); ++at) {
      if (tokens[at].is_name()) names.push_back(tokens[at].name);
    }
    return names;
  };
  for (; at < tokens.size(); ++at) {
    if (!take("foreign") || !take("key")) continue;
    ForeignKey& key = keys.emplace_back(names_until("references"));
    key.parent = names_until("(");
    key.parent_columns = names_until(")");
    while (take("on")) {
      using enum ForeignKey::Action;
      auto& action = take("delete") ? key.on_delete : key.on_update;
      take("update");
      action = take("cascade") ? cascade : take("set") ? overwrite : none;
      while (take("null") || take("default") || take("restrict") || take("no") || take("action")) {
      }
    }
  }
  return keys;
}

/// The tap on a parent for what `key` does to the rows that `child` taps.
Tap tap_on_parent(const Tap& child, const Table& table, const ForeignKey& key,
                  const Table& parent) {
  using enum ForeignKey::Action;
  const auto is_of_interest = [&](const std::string& name) {
    const Column* const column = table.find(name);
    return column == nullptr || !child.used || child.used->contains(column->name) ||
           std::ranges::count(child.keys, column->name, &Column::name) > 0;
  };
  const bool minds_updates =
      child.takes_updates && std::ranges::any_of(key.columns, is_of_interest);
  Tap tap{.watch = child.watch,
          .used = std::set<std::string>(),
          .takes_inserts = false,
          .takes_updates = key.on_update != none && minds_updates,
          .takes_deletes = key.on_delete == cascade ? child.takes_deletes
                                                    : key.on_delete == overwrite && minds_updates};
  for (const std::string& name : key.parent_columns) {
    const Column* const column = parent.find(name);
    if (column == nullptr) tap.used.reset();
    if (tap.used) tap.used->insert(column->name);
  }
  // The parent's row tells the child's key if that is part of the foreign key, and spelled alike.
  for (const Column& column : child.keys) {
    const auto place = static_cast<std::size_t>(
        std::ranges::find(key.columns, text::lower(column.name), text::lower) -
        key.columns.begin());
    const Column* const twin =
        place < key.parent_columns.size() ? parent.find(key.parent_columns[place]) : nullptr;
    if (twin == nullptr || child.takes_nulls || column.is_loose || twin->is_loose) {
      tap.keys.clear();
      break;
    }
    tap.keys.push_back(*twin);
  }
  return tap;
}

class Tapper {
 public:
  explicit Tapper(Connection& connection) : connection_(connection) {}

  void add(const Table& table, Tap tap) {
    if (std::ranges::count(std::array{"mrg_myisam", "federated", "connect", "spider"},
                           table.engine) > 0) {
      inspection.trouble = fmt::format(
          "the rows of '{}' are kept elsewhere, so their changes are not logged as its own; read "
          "it through a source with follow = false",
          table.name);
    }
    if (table.is_versioned) {
      tap.used.reset();
      tap.takes_updates = tap.takes_updates || tap.takes_deletes;
    }
    Names keys;
    for (const Column& key : tap.keys) keys.push_back(key.name);
    if (!seen_.emplace(table.id, keys, tap.used, tap.takes_updates, tap.takes_deletes).second)
      return;
    for (const Column& column : table.columns) {
      tap.layout.resize(column.position + 1);
      tap.layout.back() = column.name;
    }
    inspection.taps.emplace(tap_name(table.schema, table.bare_name), tap);
    if (table.is_view || (!tap.takes_updates && !tap.takes_deletes)) return;
    try {
      for (const ForeignKey& key : foreign_keys(connection_, table)) add_parent(table, tap, key);
    } catch (const source::mysql::Failure& failure) {
      if (!failure.is_denial()) throw;
      inspection.trouble = fmt::format("Levee may not see the foreign keys of '{}'; run: {}",
                                       table.name, table.grant);
    }
  }

  Session::Inspection inspection;

 private:
  void add_parent(const Table& table, const Tap& tap, const ForeignKey& key) {
    const Tap blind = tap_on_parent(tap, table, key, {});
    if (key.parent.empty() || (!blind.takes_updates && !blind.takes_deletes)) return;
    const std::string& schema = key.parent.size() > 1 ? key.parent.front() : table.schema;
    if (const auto parent = source::mysql::describe_table(connection_, schema, key.parent.back())) {
      add(*parent, tap_on_parent(tap, table, key, *parent));
      return;
    }
    inspection.taps.emplace(tap_name(schema, key.parent.back()), blind);
    inspection.trouble = fmt::format(
        "changes to '{}' cascade to '{}', and Levee cannot see that table; run: GRANT SELECT ON "
        "{}.{} TO {};",
        key.parent.back(), table.name, source::mysql::quote_name(schema),
        source::mysql::quote_name(key.parent.back()), connection_.account());
  }

  Connection& connection_;
  std::set<std::tuple<std::string, Names, std::optional<std::set<std::string>>, bool, bool>> seen_;
};

}  // namespace

Session::Inspection tap_watch(Connection& connection, std::size_t number, const Watch& watch) {
  const auto table =
      source::mysql::describe_table(connection, watch.table.schema, watch.table.bare_name);
  if (std::string why = misfit(watch, table); !why.empty()) {
    // The tap stays, to hear the statement that mends it.
    return {.taps = {{tap_name(watch.table.schema, watch.table.bare_name), {.watch = number}}},
            .trouble = std::move(why)};
  }
  Tapper tapper(connection);
  tapper.add(*table, tap_for(number, watch, *table));
  return std::move(tapper.inspection);
}

}  // namespace levee::follow::mysql
