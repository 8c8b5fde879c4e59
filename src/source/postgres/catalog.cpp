#include "source/postgres/catalog.hpp"

#include <fmt/format.h>

#include "text/numbers.hpp"

namespace levee::source::postgres {
namespace {

constexpr std::string_view shown_name =
    "case when pg_table_is_visible(c.oid) then c.relname::text else n.nspname || '.' || c.relname "
    "end";

void read_columns(Connection& connection, const std::string& oid, Table& table) {
  for (const auto& row : connection.ask(R"(
      select attname, atttypid, atttypmod >= 4 and (atttypmod - 4) & 65535 = 0,
             not coalesce((select collisdeterministic from pg_collation where oid = attcollation), true),
             attgenerated <> '', has_column_privilege(attrelid, attnum, 'select'),
             exists (select from pg_index where indrelid = attrelid and indkey[0] = attnum and indisvalid)
      from pg_attribute where attrelid = $1::oid and attnum > 0 and not attisdropped order by attnum)",
                                        {oid})) {
    const Type& type = connection.type(text::read_number<Oid>(row[1]).value());
    const bool is_whole_decimal = type.name == "numeric" && row[2] == "t";
    table.columns.push_back({.name = row[0],
                             .holds = is_whole_decimal ? Column::Holds::integers : type.holds,
                             .is_loose = (type.is_loose && !is_whole_decimal) || row[3] == "t",
                             .type = type.name,
                             .format = type.format,
                             .is_generated = row[4] == "t",
                             .is_readable = row[5] == "t",
                             .leads_an_index = row[6] == "t"});
  }
}

void read_keys(Connection& connection, const std::string& oid, Table& table) {
  std::string index;
  for (const auto& row : connection.ask(R"(
      select indexrelid, indisprimary, attname
      from pg_index, unnest(indkey::int2[]) with ordinality as k(attnum, place), pg_attribute a
      where indrelid = $1::oid and indisunique and indisvalid and indpred is null and indexprs is null
        and place <= indnkeyatts and a.attrelid = indrelid and a.attnum = k.attnum
      order by indisprimary desc, indexrelid, place)",
                                        {oid})) {
    if (std::exchange(index, row[0]) != row[0]) table.unique_keys.emplace_back();
    table.unique_keys.back().push_back(row[2]);
    if (row[1] == "t") table.primary_key.push_back(row[2]);
  }
}

}  // namespace

std::vector<std::string> app_table_names(sql::Connection& connection, bool with_views) {
  constexpr std::string_view own_tables = R"(
      c.relkind in ('r', 'p') and not c.relispartition
      and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid
                                              and deptype = 'e'))";
  return sql::first_column(connection.execute(fmt::format(
      "select {} from pg_class c join pg_namespace n on n.oid = c.relnamespace"
      " where n.nspname !~ '^pg_' and n.nspname <> 'information_schema' and {} order by 1",
      shown_name, with_views ? "c.relkind in ('r', 'p', 'v', 'm', 'f')" : own_tables)));
}

std::optional<Table> describe_table(Connection& connection, const std::string& schema,
                                    const std::string& name) {
  const auto rows = connection.ask(fmt::format(R"(
      select c.oid, {}, format('%I.%I', n.nspname, c.relname), n.nspname, c.relname, c.relkind = 'v',
             case when c.relkind = 'v' then pg_get_viewdef(c.oid)
                  when row_security_active(c.oid) then
                    (select concat('policies ', string_agg(pg_get_expr(polqual, polrelid), ', ' order by polname))
                     from pg_policy where polrelid = c.oid) end,
             has_schema_privilege(n.oid, 'usage'), quote_ident(n.nspname), quote_ident(current_user)
      from pg_class c join pg_namespace n on n.oid = c.relnamespace
      where c.relname = $2 and c.relkind in ('r', 'p', 'v', 'm', 'f')
        and (n.nspname = $1 or $1 = '' and pg_table_is_visible(c.oid)))",
                                               shown_name),
                                   {schema, name});
  if (rows.empty()) return std::nullopt;
  const std::vector<std::string>& row = rows.front();
  Table table{.name = row[1],
              .id = row[2],
              .schema = row[3],
              .bare_name = row[4],
              .is_view = row[5] == "t",
              .definition = row[6],
              .grant = fmt::format("GRANT SELECT ON {} TO {};", row[2], row[9])};
  read_columns(connection, row[0], table);
  read_keys(connection, row[0], table);
  if (row[7] != "t") {
    table.grant = fmt::format("GRANT USAGE ON SCHEMA {} TO {}; {}", row[8], row[9], table.grant);
    for (Column& column : table.columns) column.is_readable = false;
  }
  return table;
}

}  // namespace levee::source::postgres
