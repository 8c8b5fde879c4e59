#include "source/sqlite/plan.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "source/planning.hpp"
#include "source/sqlite/catalog.hpp"
#include "text/names.hpp"

namespace levee::source::sqlite {
namespace {

using As = Plan::Input::As;

std::vector<std::string> selected_columns(const Table& table, const CacheOptions& cache) {
  std::vector<std::string> selected;
  selected.reserve(table.columns.size());
  for (const std::string& name : cache.columns) {
    selected.push_back(quote(table.column(name, "columns").name));
  }
  if (selected.empty()) {
    for (const Column& column : table.columns) selected.push_back(quote(column.name));
  }
  return selected;
}

std::vector<std::string> stable_order(const Table& table,
                                      const std::vector<std::string>& selected) {
  std::vector<std::string> order(table.primary_key.size());
  std::ranges::transform(table.primary_key, order.begin(), quote);
  if (order.empty()) return table.row_id ? std::vector{table.row_id->name} : selected;
  return order;
}

/// Returns how many of the statement's columns belong in the value.
std::size_t plan_table(Connection& connection, const CacheOptions& cache, Plan& plan) {
  plan.table = find_table(connection, cache.table);
  if (!plan.table) throw no_such_table(cache.table, table_names(connection), "table");
  const Table& table = *plan.table;
  const std::vector<std::string> selected = selected_columns(table, cache);

  std::vector<std::string> results = selected;
  std::vector<std::string> conditions;
  int parameter = 1;
  std::vector placeholders(plan.pattern.placeholders().begin(), plan.pattern.placeholders().end());
  for (const Column& column : match_placeholders(table, placeholders)) {
    if (column.holds == Column::Holds::integers) {
      plan.inputs.push_back({As::integer, parameter++, column.name});
      conditions.push_back(quote(column.name) + " = ?");
      continue;
    }
    const bool is_text = column.holds == Column::Holds::text;
    plan.inputs.push_back({is_text ? As::text_or_bytes : As::any_value, parameter, column.name,
                           static_cast<int>(results.size())});
    parameter += is_text ? 2 : 3;
    results.push_back(quote(column.name));
    conditions.push_back(quote(column.name) + (is_text ? " in (?, ?)" : " in (?, ?, ?)"));
  }

  plan.pattern.take_types(std::move(placeholders));

  plan.sql = fmt::format("select {} from {}", fmt::join(results, ", "), table.id);
  if (!conditions.empty()) plan.sql += fmt::format(" where {}", fmt::join(conditions, " and "));
  if (cache.rows == Rows::many) {
    plan.sql += fmt::format(" order by {}", fmt::join(stable_order(table, selected), ", "));
  }
  return selected.size();
}

std::size_t plan_query(Connection& connection, const CacheOptions& cache, Plan& plan) {
  connection.require_select(cache.query);
  plan.sql = cache.query;
  sqlite3_stmt* const statement = connection.statement(plan.sql).handle();

  std::vector<std::string> parameters;
  for (int i = 1; i <= sqlite3_bind_parameter_count(statement); ++i) {
    const char* const name = sqlite3_bind_parameter_name(statement, i);
    parameters.emplace_back(name == nullptr || name[0] != ':' ? "" : name + 1);
  }
  match_parameters(parameters, plan.pattern.placeholders());
  for (const auto& [name, type] : plan.pattern.placeholders()) {
    const int parameter = sqlite3_bind_parameter_index(statement, (":" + name).c_str());
    plan.inputs.push_back({type == key::PartType::integer ? As::integer : As::text, parameter});
  }
  return static_cast<std::size_t>(sqlite3_column_count(statement));
}

Plan::Output::Declared declared_as(const char* declared_type) {
  using enum Plan::Output::Declared;
  const std::string type = text::lower(declared_type == nullptr ? "" : declared_type);
  if (type == "boolean" || type == "bool") return boolean;
  return type == "json" || type == "jsonb" ? json : other;
}

void plan_outputs(sqlite3_stmt* statement, std::size_t count, Plan& plan) {
  std::vector<std::string> names(count);
  for (int i = 0; std::string & name : names) name = sqlite3_column_name(statement, i++);
  for (int i = 0; std::string & label : member_labels(names, plan.table.has_value())) {
    plan.outputs.push_back({sqlite3_column_name(statement, i), std::move(label),
                            declared_as(sqlite3_column_decltype(statement, i))});
    ++i;
  }
}

}  // namespace

Plan make_plan(Connection& connection, const CacheOptions& cache, key::Pattern pattern) {
  Plan plan{.pattern = std::move(pattern), .rows = cache.rows};
  const std::size_t count = cache.table.empty() ? plan_query(connection, cache, plan)
                                                : plan_table(connection, cache, plan);
  plan_outputs(connection.statement(plan.sql).handle(), count, plan);
  return plan;
}

}  // namespace levee::source::sqlite
