#include "source/sqlite/catalog.hpp"

#include <algorithm>
#include <utility>

#include "text/names.hpp"

namespace levee::source::sqlite {
namespace {

std::vector<std::string> first_column(Statement& statement) {
  std::vector<std::string> values;
  statement.for_each_row([&] { values.emplace_back(statement.bytes(0)); });
  return values;
}

Statement& about(Connection& connection, std::string_view name, std::string_view sql) {
  Statement& statement = connection.statement(sql);
  statement.bind_text(1, name);
  return statement;
}

/// The first two of SQLite's rules for a column's affinity.
Column::Holds holds_of(std::string_view declared_type) {
  const std::string type = text::lower(declared_type);
  const auto has = [&](std::string_view word) { return type.find(word) != std::string::npos; };
  if (has("int")) return Column::Holds::integers;
  return has("char") || has("clob") || has("text") ? Column::Holds::text : Column::Holds::anything;
}

/// A view does not tell its columns' collations.
bool is_loose(Connection& connection, const Table& table, const Column& column) {
  if (column.holds != Column::Holds::text) return column.holds != Column::Holds::integers;
  const char* collation = nullptr;
  sqlite3_table_column_metadata(connection.handle(), "main", table.name.c_str(),
                                column.name.c_str(), nullptr, &collation, nullptr, nullptr,
                                nullptr);
  return collation == nullptr || text::lower(collation) != "binary";
}

void read_keys(Connection& connection, Table& table) {
  table.primary_key = first_column(
      about(connection, table.name, "select name from pragma_table_info(?) where pk order by pk"));
  if (!table.primary_key.empty()) table.unique_keys.push_back(table.primary_key);

  constexpr std::string_view unique_indexes = R"(
      select name from pragma_index_list(?) as list
      where "unique" and not partial and origin != 'pk'
        and not exists (select 1 from pragma_index_info(list.name) where cid < 0)
      order by seq desc)";
  for (const std::string& index : first_column(about(connection, table.name, unique_indexes))) {
    table.unique_keys.push_back(first_column(
        about(connection, index, "select name from pragma_index_info(?) order by seqno")));
  }
}

/// The rowid answers to three names, unless columns have taken them.
void add_rowid(Table& table) {
  for (const char* name : {"rowid", "_rowid_", "oid"}) {
    const auto takes_it = [&](const Column& column) { return text::lower(column.name) == name; };
    if (std::ranges::any_of(table.columns, takes_it)) continue;
    table.row_id = Column{name, Column::Holds::integers};
    table.unique_keys.push_back({name});
    return;
  }
}

}  // namespace

std::vector<std::string> table_names(Connection& connection) {
  return first_column(
      connection.statement("select name from sqlite_schema where type in ('table', 'view')"));
}

std::optional<Table> find_table(Connection& connection, std::string_view name) {
  std::optional<Table> table;
  bool has_rowid = false;
  Statement& entry =
      about(connection, name,
            "select name, type = 'view', wr from pragma_table_list(?) where schema = 'main'");
  entry.for_each_row([&] {
    const std::string spelled(entry.bytes(0));
    table = Table{.name = spelled,
                  .id = quote(spelled),
                  .bare_name = spelled,
                  .is_view = entry.integer(1) != 0};
    has_rowid = !table->is_view && entry.integer(2) == 0;
  });
  if (!table) return table;

  // Generated columns count; the hidden columns of a virtual table do not.
  Statement& columns =
      about(connection, name, "select name, type from pragma_table_xinfo(?) where hidden != 1");
  columns.for_each_row([&] {
    table->columns.push_back({std::string(columns.bytes(0)), holds_of(columns.bytes(1))});
  });
  for (Column& column : table->columns) column.is_loose = is_loose(connection, *table, column);
  read_keys(connection, *table);
  if (has_rowid) add_rowid(*table);
  return table;
}

std::vector<Table> app_tables(Connection& connection) {
  std::vector<Table> tables;
  for (const std::string& name : first_column(connection.statement(R"(
           select name from pragma_table_list
           where schema = 'main' and type = 'table' and name not like 'sqlite\_%' escape '\'
           order by name)"))) {
    if (auto table = find_table(connection, name)) tables.push_back(std::move(*table));
  }
  return tables;
}

}  // namespace levee::source::sqlite
