#include "source/mysql/vendor.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "source/mysql/catalog.hpp"
#include "text/names.hpp"

namespace levee::source::mysql {
namespace {

Connection& own(sql::Connection& connection) { return static_cast<Connection&>(connection); }

/// Adds what `sql` reads. In a view's definition, every table is given with its schema.
void add_tables(Connection& connection, const std::string& sql, bool is_view,
                std::vector<Table>& tables) {
  const sql::Select select(sql, sql::Dialect::mysql);
  for (const auto& mention : select.mentions()) {
    const std::optional<Table> table = describe_table(connection, mention.schema, mention.name);
    if (!table && is_view && !mention.schema.empty()) {
      const std::string grant =
          Vendor().how_to_reveal(connection, mention.schema + "." + mention.name);
      if (grant.empty()) continue;
      throw OptionError(fmt::format("a view reads '{}', which Levee cannot follow unseen; run: {}",
                                    mention.name, grant),
                        {"source"});
    }
    if (!table || std::ranges::count(tables, table->id, &Table::id) > 0) continue;
    tables.push_back(*table);
    if (table->definition == hidden_definition) {
      throw OptionError(
          fmt::format("Levee cannot see what view '{}' reads; run: GRANT SHOW VIEW ON {} TO {};",
                      table->name, table->id, connection.account()),
          {"source"});
    }
    if (table->is_view) add_tables(connection, table->definition, true, tables);
  }
}

}  // namespace

std::unique_ptr<sql::Connection> Vendor::connect(const ServerUrl& url, Duration timeout,
                                                 const Cancelled& cancelled) const {
  return std::make_unique<Connection>(url, timeout, cancelled);
}

std::string Vendor::quote(std::string_view name) const { return quote_name(name); }

sql::Vendor::AnyOf Vendor::any_of(std::span<const Column> columns,
                                  std::span<const key::Parts* const> keys) const {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back("t." + quote(column.name));
  const std::string markers = fmt::format("({})", fmt::join(std::vector(columns.size(), '?'), ","));
  AnyOf any{{fmt::format("({}) in (", fmt::join(names, ", "))}, {}};

  // The last key is repeated, so that a few statements serve for batches of any size.
  for (std::size_t i = 0; i < std::bit_ceil(keys.size()); ++i) {
    any.condition.text.append(markers).push_back(',');
    for (std::size_t part = 0; part < columns.size(); ++part) {
      any.condition.parameters.push_back(sql::parameter_for(columns[part]));
      any.arguments.push_back((*keys[std::min(i, keys.size() - 1)])[part]);
    }
  }
  any.condition.text.back() = ')';
  return any;
}

std::vector<std::string> Vendor::table_names(sql::Connection& connection, bool with_views) const {
  return app_table_names(connection, with_views);
}

std::optional<Table> Vendor::find_table(sql::Connection& connection, const std::string& schema,
                                        const std::string& name) const {
  return describe_table(own(connection), schema, name);
}

std::string Vendor::how_to_reveal(sql::Connection& connection, const std::string& name) const {
  const std::size_t dot = name.find('.');
  const std::string id =
      dot == std::string::npos
          ? quote(connection.execute("select database()").at(0).at(0)) + "." + quote(name)
          : quote(name.substr(0, dot)) + "." + quote(name.substr(dot + 1));
  try {
    connection.execute(fmt::format("select 1 from {} limit 0", id));
  } catch (const Failure& failure) {
    if (failure.is_denial())
      return fmt::format("GRANT SELECT ON {} TO {};", id, own(connection).account());
    if (connection.is_broken()) throw;
  }
  return {};
}

std::vector<Table> Vendor::tables_read(sql::Connection& connection, const sql::Sql& sql) const {
  std::vector<Table> tables;
  add_tables(own(connection), sql.text, false, tables);
  return tables;
}

std::vector<std::string> Vendor::own_functions(sql::Connection& connection,
                                               const std::set<std::string>& names) const {
  if (names.empty()) return {};
  std::vector<std::string> functions = sql::first_column(
      connection.execute("select distinct routine_name from information_schema.routines where "
                         "routine_type = 'FUNCTION' and routine_schema <> 'sys'"));
  std::erase_if(functions,
                [&](const std::string& name) { return !names.contains(text::lower(name)); });
  return functions;
}

sql::Vendor::Point Vendor::position(sql::Connection& primary) {
  const auto row =
      primary
          .execute(own(primary).is_mariadb() ? "select @@log_bin, @@global.gtid_binlog_pos"
                                             : "select @@gtid_mode = 'ON', @@global.gtid_executed")
          .at(0);
  if (row[0] != "1") {
    throw sql::Failure(sql::Failure::Kind::other,
                       "without GTIDs on the primary, nothing shows that it has caught up");
  }
  return {row[1]};
}

sql::Vendor::Progress Vendor::catch_up(sql::Connection& replica, const Point& point,
                                       Duration patience) const {
  const double seconds = std::chrono::duration<double>(std::max(patience, Duration(1))).count();
  const char* const wait =
      own(replica).is_mariadb() ? "master_gtid_wait" : "wait_for_executed_gtid_set";
  return replica.ask(fmt::format("select {}(?, {})", wait, seconds), point).at(0).at(0) == "0"
             ? Progress::there
             : Progress::behind;
}

}  // namespace levee::source::mysql
