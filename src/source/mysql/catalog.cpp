#include "source/mysql/catalog.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "source/planning.hpp"
#include "text/names.hpp"

namespace levee::source::mysql {
namespace {

Column::Holds holds_of(const std::string& type, const std::string& scale,
                       const std::string& collation) {
  using enum Column::Holds;
  if ((type.ends_with("int") && !type.ends_with("point")) || (type == "decimal" && scale == "0") ||
      type == "year" || type == "bit")
    return integers;
  if (type == "decimal" || type == "float" || type == "double") return numbers;
  if (type.ends_with("binary") || type.ends_with("blob")) return bytes;
  if (type == "uuid") return uuids;
  return collation.empty() ? anything : text;
}

void read_columns(Connection& connection, Table& table) {
  for (const auto& row : connection.ask(R"(
      select column_name, data_type, numeric_scale, collation_name, column_type, generation_expression,
             privileges, ordinal_position, character_set_name
      from information_schema.columns where table_schema = ? and table_name = ? order by ordinal_position)",
                                        {table.schema, table.bare_name})) {
    const Column::Holds holds = holds_of(row[1], row[2], row[3]);
    // Other binary collations ignore trailing spaces.
    const bool is_exact = holds == Column::Holds::integers || holds == Column::Holds::bytes ||
                          holds == Column::Holds::uuids || row[3].ends_with("_nopad_bin") ||
                          row[3].ends_with("_0900_bin");
    table.columns.push_back({.name = row[0],
                             .holds = holds,
                             .is_loose = !is_exact,
                             .type = row[4],
                             .position = std::stoul(row[7]) - 1,
                             .charset = row[8],
                             .is_generated = !row[5].empty(),
                             .is_readable = row[6].find("select") != std::string::npos});
  }
}

void read_keys(Connection& connection, Table& table) {
  std::string index;
  for (const auto& row : connection.ask(R"(
      select index_name, non_unique, seq_in_index, column_name from information_schema.statistics
      where table_schema = ? and table_name = ? order by index_name <> 'PRIMARY', index_name, seq_in_index)",
                                        {table.schema, table.bare_name})) {
    const auto column = std::ranges::find(table.columns, row[3], &Column::name);
    if (row[2] == "1" && column != table.columns.end()) column->leads_an_index = true;
    const bool is_period_end = table.is_versioned && column != table.columns.end() &&
                               column->is_generated && column->type.starts_with("timestamp");
    if (row[1] != "0" || is_period_end) continue;
    if (std::exchange(index, row[0]) != row[0]) table.unique_keys.emplace_back();
    table.unique_keys.back().push_back(row[3]);
    if (index == "PRIMARY") table.primary_key.push_back(row[3]);
  }
  // Such a key is on an expression.
  std::erase_if(table.unique_keys, [](const auto& key) { return std::ranges::count(key, "") > 0; });
}

}  // namespace

std::string quote_name(std::string_view name) { return quote_with('`', name); }

std::vector<std::string> app_table_names(sql::Connection& connection, bool with_views) {
  return sql::first_column(connection.execute(
      fmt::format("select table_name from information_schema.tables where table_schema = "
                  "database() {} order by 1",
                  with_views ? "" : "and table_type in ('BASE TABLE', 'SYSTEM VERSIONED')")));
}

std::optional<Table> describe_table(Connection& connection, const std::string& schema,
                                    const std::string& name) {
  const std::string own_schema = connection.execute("select database()").at(0).at(0);
  const auto rows = connection.ask(
      "select table_schema, table_name, table_type, engine from information_schema.tables where "
      "table_schema = ? and table_name = ?",
      {schema.empty() ? own_schema : schema, name});
  if (rows.empty()) return std::nullopt;
  const std::vector<std::string>& row = rows.front();
  const std::string id = quote_name(row[0]) + "." + quote_name(row[1]);
  Table table{.name = row[0] == own_schema ? row[1] : row[0] + "." + row[1],
              .id = id,
              .schema = row[0],
              .bare_name = row[1],
              .is_view = row[2].ends_with("VIEW"),
              .engine = text::lower(row[3]),
              .is_versioned = row[2] == "SYSTEM VERSIONED",
              .grant = fmt::format("GRANT SELECT ON {} TO {};", id, connection.account())};
  if (table.is_view) {
    const auto views = connection.ask(
        "select view_definition from information_schema.views where table_schema = ? and "
        "table_name = ?",
        {row[0], row[1]});
    table.definition = views.empty() || views[0][0].empty() ? hidden_definition : views[0][0];
  }
  read_columns(connection, table);
  read_keys(connection, table);
  return table;
}

}  // namespace levee::source::mysql
