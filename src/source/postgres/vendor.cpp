#include "source/postgres/vendor.hpp"

#include <thread>

#include <fmt/format.h>

#include "source/planning.hpp"
#include "source/postgres/catalog.hpp"

namespace levee::source::postgres {

void add_element(std::string& array, std::string_view element) {
  array.back() = ',';
  if (array.size() == 2) array.pop_back();
  array += '"';
  for (const char c : element) {
    if (c == '"' || c == '\\') array += '\\';
    array += c;
  }
  array += "\"}";
}

std::unique_ptr<sql::Connection> Vendor::connect(const ServerUrl& url, Duration timeout,
                                                 const Cancelled& cancelled) const {
  return std::make_unique<Connection>(url, timeout, cancelled, Connection::Purpose::queries);
}

std::string Vendor::quote(std::string_view name) const { return quote_with('"', name); }

sql::Vendor::AnyOf Vendor::any_of(std::span<const Column> columns,
                                  std::span<const key::Parts* const> keys) const {
  AnyOf any;
  std::vector<std::string> names;
  std::vector<std::string> arrays;
  for (std::size_t part = 0; part < columns.size(); ++part) {
    const Column& column = columns[part];
    const bool is_narrow = column.type == "smallint" || column.type == "integer";
    names.push_back("t." + quote(column.name));
    arrays.push_back(fmt::format("${}::{}[]", part + 1, is_narrow ? "bigint" : column.type));
    any.condition.parameters.push_back(sql::ParameterType::text);
    std::string& array = any.arguments.emplace_back("{}");
    for (const key::Parts* key : keys) {
      add_element(array,
                  column.holds == Column::Holds::bytes ? sql::to_hex((*key)[part]) : (*key)[part]);
    }
  }
  any.condition.text = columns.size() == 1
                           ? fmt::format("{} = any({})", names[0], arrays[0])
                           : fmt::format("({}) in (select * from unnest({}))",
                                         fmt::join(names, ", "), fmt::join(arrays, ", "));
  return any;
}

std::vector<std::string> Vendor::table_names(sql::Connection& connection, bool with_views) const {
  return app_table_names(connection, with_views);
}

std::optional<Table> Vendor::find_table(sql::Connection& connection, const std::string& schema,
                                        const std::string& name) const {
  return describe_table(static_cast<Connection&>(connection), schema, name);
}

std::vector<Table> Vendor::tables_read(sql::Connection& connection, const sql::Sql& sql) const {
  // The server locks whatever a statement reads, so it is the server that does the parsing.
  connection.statement(sql);
  connection.execute("begin");
  sql::Connection::Rows locked;
  try {
    static_cast<Connection&>(connection).lock_tables_of(sql);
    locked = connection.execute(R"(
        select distinct n.nspname, c.relname
        from pg_locks l join pg_class c on c.oid = l.relation join pg_namespace n on n.oid = c.relnamespace
        where l.pid = pg_backend_pid() and c.relkind in ('r', 'p', 'v', 'm', 'f')
          and n.nspname not in ('pg_catalog', 'information_schema')
        order by 1, 2)");
  } catch (const sql::Failure&) {
    if (!connection.is_broken()) connection.execute("rollback");
    throw;
  }
  connection.execute("rollback");
  std::vector<Table> tables;
  for (const auto& row : locked) {
    if (auto table = find_table(connection, row[0], row[1])) tables.push_back(std::move(*table));
  }
  return tables;
}

std::vector<std::string> Vendor::own_functions(sql::Connection& connection,
                                               const std::set<std::string>& names) const {
  std::string array = "{}";
  for (const std::string& name : names) add_element(array, name);
  // An immutable function promises to read nothing, and an extension's reads none of the app's.
  return sql::first_column(connection.ask(R"(
      select distinct proname from pg_proc p
      where lower(proname) = any($1::text[]) and provolatile <> 'i'
        and pronamespace <> 'pg_catalog'::regnamespace
        and not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = p.oid
                                                and deptype = 'e'))",
                                          {array}));
}

sql::Vendor::Point Vendor::position(sql::Connection& primary) {
  const Horizon::Reading& now = horizon_.read(primary);
  if (cluster_.empty())
    cluster_ = primary.ask("select system_identifier from pg_control_system()").at(0).at(0);
  return {cluster_, lsn_text(now.position), lsn_text(now.flushed), now.snapshot};
}

sql::Vendor::Progress Vendor::catch_up(sql::Connection& replica, const Point& point,
                                       Duration patience) const {
  // A standby gets only what is flushed. Short of the point, it will do if every transaction that
  // had ended on the primary has ended here.
  constexpr const char* question = R"(
      select case
        when not pg_is_in_recovery() or (select system_identifier from pg_control_system()) <> $1::bigint then 'behind'
        when replayed >= $2::pg_lsn then 'there'
        when replayed < $3::pg_lsn then 'behind'
        when pg_snapshot_xmax(own) < pg_snapshot_xmax($4::pg_snapshot) or past - oldest > 20000 then 'waiting'
        when exists (select from generate_series(oldest, past - 1) id
                     where pg_visible_in_snapshot(id::text::xid8, $4::pg_snapshot)
                       and pg_xact_status(id::text::xid8) = 'in progress') then 'waiting'
        else 'there' end
      from pg_last_wal_replay_lsn() replayed, pg_current_snapshot() own,
           cast(pg_snapshot_xmin(own)::text as bigint) oldest,
           cast(pg_snapshot_xmax($4::pg_snapshot)::text as bigint) past)";
  const Cancelled late = after(patience);
  for (std::chrono::microseconds pause(200);; pause *= 2) {
    const std::string answer = replica.ask(question, point).at(0).at(0);
    if (answer != "behind")
      return answer == "there" ? Progress::there : Progress::waits_for_primary;
    if (late()) return Progress::behind;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace levee::source::postgres
