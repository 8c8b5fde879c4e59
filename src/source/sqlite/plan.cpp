#include "source/sqlite/plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "source/row_json.hpp"
#include "source/sqlite/catalog.hpp"
#include "text/names.hpp"

namespace levee::source::sqlite {
namespace {

using As = Plan::Input::As;

const Column& column_of(const Table& table, const std::string& name, const char* setting) {
  std::vector<std::string_view> names;
  for (const Column& column : table.columns) {
    if (text::lower(column.name) == text::lower(name)) return column;
    names.push_back(column.name);
  }
  if (table.row_id && table.row_id->name == text::lower(name)) return *table.row_id;
  std::string hint = text::did_you_mean(name, names);
  if (hint.empty()) hint = fmt::format("; it has {}", fmt::join(names, ", "));
  throw OptionError(fmt::format("table '{}' has no column '{}'{}", table.name, name, hint),
                    {setting});
}

std::vector<std::string> selected_columns(const Table& table, const CacheOptions& cache) {
  std::vector<std::string> selected;
  selected.reserve(table.columns.size());
  for (const std::string& name : cache.columns) {
    selected.push_back(quote(column_of(table, name, "columns").name));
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
  if (!plan.table) {
    throw OptionError(fmt::format("the database has no table '{}'{}", cache.table,
                                  text::did_you_mean(cache.table, table_names(connection))),
                      {"table"});
  }
  const Table& table = *plan.table;
  const std::vector<std::string> selected = selected_columns(table, cache);

  std::vector<std::string> results = selected;
  std::vector<std::string> conditions;
  int parameter = 1;
  for (std::size_t i = 0; i < plan.pattern.placeholders().size(); ++i) {
    const key::Placeholder& placeholder = plan.pattern.placeholders()[i];
    const Column& column = column_of(table, placeholder.name, "key");
    if (column.holds == Column::Holds::integers) {
      plan.pattern.make_integer(i);
      plan.inputs.push_back({As::integer, parameter++, column.name});
      conditions.push_back(quote(column.name) + " = ?");
      continue;
    }
    const bool is_text = column.holds == Column::Holds::text;
    if (is_text && placeholder.type == key::PartType::integer) {
      throw OptionError(fmt::format("column '{0}' holds text, in which 007 is not 7; write {{{1}}} "
                                    "in place of {{{1}:int}}",
                                    column.name, placeholder.name),
                        {"key"});
    }
    plan.inputs.push_back({is_text ? As::text_or_bytes : As::any_value, parameter, column.name,
                           static_cast<int>(results.size())});
    parameter += is_text ? 2 : 3;
    results.push_back(quote(column.name));
    conditions.push_back(quote(column.name) + (is_text ? " in (?, ?)" : " in (?, ?, ?)"));
  }

  plan.sql = fmt::format("select {} from {}", fmt::join(results, ", "), quote(table.name));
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

  std::vector<std::string> expected;
  for (const auto& placeholder : plan.pattern.placeholders()) {
    expected.push_back(":" + placeholder.name);
  }
  for (int i = 1; i <= sqlite3_bind_parameter_count(statement); ++i) {
    const char* const name = sqlite3_bind_parameter_name(statement, i);
    if (name == nullptr || name[0] != ':') {
      throw OptionError("write each parameter as :name, after a placeholder in the key", {"query"});
    }
    if (std::ranges::find(expected, name) == expected.end()) {
      throw OptionError(fmt::format("the query uses {}, but the key has no {{{}}}{}", name,
                                    name + 1, text::did_you_mean(name, expected)),
                        {"query"});
    }
  }
  for (const auto& [name, type] : plan.pattern.placeholders()) {
    const int parameter = sqlite3_bind_parameter_index(statement, (":" + name).c_str());
    if (parameter == 0) {
      throw OptionError(fmt::format("the key has {{{0}}}, but the query never uses :{0}", name),
                        {"query"});
    }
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
  const char* const setting = plan.table ? "columns" : "query";
  std::set<std::string> seen;
  for (int i = 0; std::cmp_less(i, count); ++i) {
    const std::string name = sqlite3_column_name(statement, i);
    if (!seen.insert(name).second) {
      throw OptionError(fmt::format("two columns are named '{}'; {}", name,
                                    plan.table ? "list each once" : "rename one with AS"),
                        {setting});
    }
    std::string label = i == 0 ? "{" : ",";
    if (!json::append_text(label, name)) {
      throw OptionError(fmt::format("the name of column {} is not UTF-8", i + 1), {setting});
    }
    plan.outputs.push_back({name, label + ':', declared_as(sqlite3_column_decltype(statement, i))});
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
