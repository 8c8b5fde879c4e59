#include "follow/postgres/setup.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "follow/session.hpp"
#include "source/postgres/catalog.hpp"
#include "source/postgres/vendor.hpp"
#include "source/sql/tokens.hpp"
#include "text/names.hpp"

namespace levee::follow::postgres {
namespace {

/// A row for the table and each of its partitions and heirs. `$3` lists the key columns.
constexpr const char* members_query = R"(
    with recursive tree as (
      select c.oid from pg_class c join pg_namespace n on n.oid = c.relnamespace
      where n.nspname = $1 and c.relname = $2
      union select inhrelid from tree join pg_inherits on inhparent = tree.oid),
    members as (
      select c.*, format('%I.%I', n.nspname, c.relname) as id,
             array(select relid::oid from pg_partition_ancestors(c.oid) union select c.oid) as line,
             (select array(select attname::text from pg_attribute
                           where attrelid = c.oid and attnum = any((indkey::int2[])[0:indnkeyatts - 1]))
              from pg_index
              where indrelid = c.oid and indisvalid and indimmediate
                and case c.relreplident when 'd' then indisprimary when 'i' then indisreplident end) as identity
      from tree join pg_class c using (oid) join pg_namespace n on n.oid = c.relnamespace),
    -- The server's own list of published tables waits for a lock on any of them.
    published as (
      select members.oid as member, p.*, to_jsonb(p) ->> 'pubgencols' as generated, to_jsonb(r) as filters
      from members cross join pg_publication p
        left join pg_publication_rel r on r.prpubid = p.oid and r.prrelid = any(line)
      where r.oid is not null or puballtables or {})
    select id, array_to_string(line, ' '), relkind, relpersistence, relreplident = 'f',
           coalesce(identity @> $3::text[], false),
           exists (select from published where member = m.oid and pubname = 'levee'),
           exists (select from published where member = m.oid and pubname = 'levee'
                     and coalesce(filters ->> 'prqual', filters ->> 'prattrs') is not null),
           generates = 'v' or exists (
             select from published where member = m.oid and pubname <> 'levee' and (pubupdate or pubdelete)
               and (filters ->> 'prattrs' is not null or generates = 's' and published.generated <> 's'))
    from members m, lateral (select coalesce(max(attgenerated::text), '') as generates from pg_attribute
                             where attrelid = m.oid and current_setting('server_version_num')::int >= 180000) g
    order by oid)";

constexpr const char* published_by_schema = R"(
    exists (select from pg_publication_namespace join pg_class on relnamespace = pnnspid
            where pnpubid = p.oid and pg_class.oid = any(line)))";

std::string need_of_identity(const Watch& watch, const std::string& id, bool can_be_full) {
  const std::string why = fmt::format(
      "{} needs a replica identity with the columns that caches go by, or its changes could not be "
      "published",
      id);
  if (can_be_full) return fmt::format("{}; run: ALTER TABLE {} REPLICA IDENTITY FULL;", why, id);
  return fmt::format(
      "{}. With FULL, a generated column or another publication would make its updates fail, so "
      "make a unique index of NOT NULL "
      "columns that has ({}), and name it in REPLICA IDENTITY USING INDEX",
      why, fmt::join(watch.keys, ", "));
}

void add_member(const Watch& watch, const std::vector<std::string>& row, Standing& standing) {
  const std::string& id = row[0];
  for (const auto& token : source::sql::tokenize(row[1], source::sql::Dialect::postgres)) {
    if (std::ranges::count(standing.relations, token.name) == 0)
      standing.relations.push_back(token.name);
  }
  if (row[2] == "m" || row[2] == "f" || row[3] != "p") {
    const char* const kind = row[2] == "m"   ? "a materialized view"
                             : row[2] == "f" ? "a foreign table"
                                             : "unlogged";
    standing.needs.push_back(fmt::format(
        "{} is {}, so its changes are not in the log; read it through a source with follow = false",
        id, kind));
    return;
  }
  const bool is_full = row[4] == "t";
  const bool has_keys = is_full || row[5] == "t";
  standing.has_old_values = standing.has_old_values && is_full;
  if (!has_keys) standing.needs.push_back(need_of_identity(watch, id, row[8] != "t"));
  if (is_full || !has_keys) standing.will_be_full = true;
  if (row[2] == "p") standing.is_partitioned = true;
  if (row[6] != "t") standing.is_published = false;
  if (row[7] == "t") {
    standing.needs.push_back(
        fmt::format("the publication has only some rows or columns of {0}; run: ALTER PUBLICATION "
                    "levee DROP TABLE {0}; "
                    "ALTER PUBLICATION levee ADD TABLE {0};",
                    id));
  }
}

bool could_be_synchronous(const std::string& standby_names) {
  return std::ranges::any_of(source::sql::tokenize(standby_names, source::sql::Dialect::postgres),
                             [](const auto& token) {
                               return token.is("*") || token.name == "*" ||
                                      text::lower(token.name) == Connection::replication_name;
                             });
}

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

}  // namespace

Standing standing_of(Connection& connection, const Watch& watch) {
  Standing standing{
      source::postgres::describe_table(connection, watch.table.schema, watch.table.bare_name)};
  if (std::string why = misfit(watch, standing.table); !why.empty()) {
    return {.needs = {std::move(why)}};
  }
  if (standing.table->is_view) return standing;
  std::string keys = "{}";
  for (const std::string& key : watch.keys) {
    const source::Column& column = *standing.table->find(key);
    source::postgres::add_element(keys, column.name);
    if (column.is_generated) {
      standing.needs.push_back(
          fmt::format("column '{}' of {} is generated, so the feed does not carry it; depend on "
                      "the table with \"all\"",
                      key, watch.table.id));
    }
  }
  const std::string query = fmt::format(
      fmt::runtime(members_query), connection.version() >= 150000 ? published_by_schema : "false");
  for (const auto& row : connection.ask(query, {watch.table.schema, watch.table.bare_name, keys})) {
    add_member(watch, row, standing);
  }
  return standing;
}

std::vector<std::string> table_needs(Connection& connection, std::span<const Standing> standings) {
  const auto publications = connection.ask(
      "select pubinsert and pubupdate and pubdelete and pubtruncate, to_jsonb(p) ->> 'pubgencols' "
      "= 's'"
      " from pg_publication p where pubname = 'levee'");
  const bool exists = !publications.empty();
  // PostgreSQL 18 refuses updates to a table whose identity has columns that are not published.
  const auto needs_generated_columns = [&](const Standing& standing) {
    return standing.will_be_full &&
           (!exists || std::ranges::any_of(standing.table->columns, &source::Column::is_generated));
  };
  const bool needs_generated =
      connection.version() >= 180000 && std::ranges::any_of(standings, needs_generated_columns);
  std::vector<std::string> needs;
  if (exists && needs_generated && publications[0][1] != "t") {
    needs.emplace_back(
        "a replica identity has generated columns; run: ALTER PUBLICATION levee SET "
        "(publish_generated_columns = stored);");
  }
  std::vector<std::string> unpublished;
  for (const Standing& standing : standings) {
    for (const std::string& need : standing.needs) add_once(needs, need);
    if (!standing.is_published) add_once(unpublished, standing.table->id);
  }
  if (!exists) {
    needs.push_back(
        fmt::format("there is no publication 'levee'; run: CREATE PUBLICATION levee{}{}{};",
                    unpublished.empty() ? "" : " FOR TABLE ", fmt::join(unpublished, ", "),
                    needs_generated ? " WITH (publish_generated_columns = stored)" : ""));
    return needs;
  }
  if (!unpublished.empty()) {
    needs.push_back(fmt::format(
        "the publication 'levee' lacks tables; run: ALTER PUBLICATION levee ADD TABLE {};",
        fmt::join(unpublished, ", ")));
  }
  if (publications[0][0] != "t") {
    needs.emplace_back(
        "the publication 'levee' leaves out some kinds of change; run: ALTER PUBLICATION levee SET "
        "(publish = 'insert, update, delete, truncate');");
  }
  return needs;
}

std::vector<std::string> server_needs(Connection& connection) {
  const auto row = connection
                       .ask(R"(
      select pg_is_in_recovery(), current_setting('wal_level'), current_setting('synchronous_standby_names'),
             current_setting('max_wal_senders'), current_setting('max_replication_slots'))")
                       .at(0);
  if (row[0] == "t")
    return {"this server is a standby; give the primary as url, and this one under replicas"};
  std::vector<std::string> needs;
  if (row[1] != "logical") {
    needs.push_back(
        fmt::format("wal_level is {}, which takes a restart of the server to change; run: ALTER "
                    "SYSTEM SET wal_level = logical;",
                    row[1]));
  }
  for (const auto& [name, value] :
       {std::pair("max_wal_senders", row[3]), {"max_replication_slots", row[4]}}) {
    if (value != "0") continue;
    needs.push_back(fmt::format(
        "{0} is 0, which takes a restart of the server to change; run: ALTER SYSTEM SET {0} = 10;",
        name));
  }
  if (could_be_synchronous(row[2])) {
    needs.emplace_back(
        "synchronous_standby_names would make Levee a synchronous standby, which could block "
        "commits; "
        "list the real standbys in it by name, without * or levee");
  }
  return needs;
}

Review review(const source::sql::Database& database, source::sql::Connection& connection,
              std::span<const Watch> watches) {
  auto& own = static_cast<Connection&>(connection);
  Review review{.needs = server_needs(own)};
  try {
    const Connection trial(
        database.url(), database.timeout(), [&] { return own.is_cancelled(); },
        Connection::Purpose::replication);
  } catch (const source::sql::Failure& failure) {
    const auto role = own.ask(
                             "select rolreplication or rolsuper, quote_ident(rolname) from "
                             "pg_roles where rolname = session_user")
                          .at(0);
    if (role[0] != "t") {
      review.needs.push_back(
          fmt::format("the role may not replicate; run: ALTER ROLE {} WITH REPLICATION;", role[1]));
    } else if (failure.kind() == source::sql::Failure::Kind::refused) {
      review.needs.push_back(
          fmt::format("a replication connection is refused: {}", failure.what()));
    } else {
      review.advice.push_back(
          fmt::format("a replication connection fails now: {}", failure.what()));
    }
  }
  if (own.ask("select count(*) >= current_setting('max_replication_slots')::int from "
              "pg_replication_slots")
          .at(0)
          .at(0) == "t") {
    review.advice.emplace_back(
        "every replication slot is taken, and each node needs one; raise max_replication_slots");
  }

  std::vector<Standing> standings;
  for (const Watch& watch : watches) standings.push_back(standing_of(own, watch));
  for (const Standing& standing : standings) {
    if (!standing.is_partitioned || !standing.will_be_full) continue;
    add_once(review.advice,
             fmt::format("a new partition of {} does not inherit REPLICA IDENTITY FULL; set it on "
                         "each as it is made, or its "
                         "changes cannot be followed and, with no primary key, its updates fail",
                         standing.table->id));
  }
  std::ranges::move(table_needs(own, standings), std::back_inserter(review.needs));
  return review;
}

}  // namespace levee::follow::postgres
