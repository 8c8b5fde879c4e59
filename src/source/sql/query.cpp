#include "source/sql/query.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "source/planning.hpp"
#include "text/names.hpp"

namespace levee::source::sql {

Query::Query(Database& database, const CacheOptions& cache, key::Pattern pattern)
    : database_(database),
      pattern_(std::move(pattern)),
      reader_(database, cache, {pattern_.placeholders().begin(), pattern_.placeholders().end()},
              cache.rows == Rows::one ? Shape::object : Shape::array) {
  try {
    pattern_.take_types(checked_plan()->placeholders);
    reader_.fix_types();
  } catch (const Unreachable&) {  // NOLINT(bugprone-empty-catch)
    // The placeholders stay text, and a key such as `user:007` is then served but not kept.
  }
}

std::shared_ptr<const Plan> Query::checked_plan() {
  std::shared_ptr<const Plan> plan;
  while (!(plan = reader_.plan())) reader_.check();
  return plan;
}

std::vector<Fetched> Query::fetch(std::span<const key::Parts> keys, const Cancelled& cancelled) {
  std::vector<Answer> answers = reader_.read(keys, cancelled);
  std::vector<Fetched> fetched(answers.size());
  std::ranges::transform(answers, fetched.begin(),
                         [](Answer& answer) { return std::move(answer.fetched); });
  return fetched;
}

std::vector<std::string> Query::needs() {
  const auto plan = checked_plan();
  // MySQL checks the grants when it prepares a statement.
  if (plan->table || database_.vendor().dialect() == Dialect::mysql) return plan->needs;
  const Select select(reader_.options().query, database_.vendor().dialect());
  std::vector<std::string> needs;
  for (const auto& [table, columns] : uses()) {
    // What only a view reads is read with the view's rights.
    const auto is_it = [&](const auto& mention) {
      return text::lower(mention.name) == text::lower(table.bare_name);
    };
    const auto is_barred = [&](const Column& column) {
      return !column.is_readable && (!columns || std::ranges::count(*columns, column.name) > 0);
    };
    const bool is_denied = columns ? std::ranges::any_of(table.columns, is_barred)
                                   : std::ranges::all_of(table.columns, is_barred);
    if (is_denied && std::ranges::any_of(select.mentions(), is_it))
      needs.push_back(need_to_read(table));
  }
  return needs;
}

std::vector<std::string> Query::advice() {
  const auto plan = checked_plan();
  std::vector<std::string> advice;
  if (plan->table && !plan->table->is_view && !plan->key.empty()) {
    advice = advise_on_key(
        *plan->table, plan->key_names(), reader_.options().rows,
        std::ranges::none_of(plan->key, &Column::leads_an_index),
        [&](std::string_view name) { return database_.vendor().quote(name); },
        database_.vendor().dialect() == Dialect::postgres ? "CONCURRENTLY " : "");
  }
  std::string texts = reader_.options().query;
  for (const TableUse& use : database_.is_followed() ? uses() : std::vector<TableUse>())
    texts += "\n" + use.table.definition;
  for (const std::string& name :
       database_.inspect("query", [&](Connection& c) { return own_functions(c, texts); })) {
    advice.push_back(fmt::format(
        "Levee cannot see which tables {}() reads; if it reads any, name them in depends_on",
        name));
  }
  return advice;
}

std::vector<std::string> Query::own_functions(Connection& connection,
                                              const std::string& sql) const {
  const Vendor& vendor = database_.vendor();
  return vendor.own_functions(connection, Select(sql, vendor.dialect()).calls());
}

std::vector<TableUse> Query::uses() {
  const auto plan = checked_plan();
  if (plan->table && (plan->table->definition.empty() || !plan->needs.empty())) {
    const std::vector<std::string>& listed = reader_.options().columns;
    if (listed.empty()) return {{*plan->table}};
    std::vector<std::string> columns = plan->key_names();
    for (const std::string& name : listed)
      columns.push_back(plan->table->column(name, "columns").name);
    if (!plan->order.empty())
      std::ranges::copy(plan->table->unique_keys.front(), std::back_inserter(columns));
    return {{*plan->table, std::move(columns)}};
  }
  return database_.inspect(reader_.setting(), [&](Connection& connection) {
    std::vector<Table> tables = database_.vendor().tables_read(connection, plan->lone);
    const bool is_opaque =
        !own_functions(connection, reader_.options().query).empty() ||
        std::ranges::any_of(tables, [](const Table& table) { return !table.definition.empty(); });
    const Select select(plan->lone.text, database_.vendor().dialect());
    std::vector<TableUse> uses;
    for (Table& table : tables) {
      auto columns = is_opaque ? std::nullopt : select.columns_used(table);
      uses.push_back({std::move(table), std::move(columns)});
    }
    return uses;
  });
}

}  // namespace levee::source::sql
