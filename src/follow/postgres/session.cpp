#include "follow/postgres/session.hpp"

#include <chrono>
#include <random>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "follow/postgres/pgoutput.hpp"
#include "follow/postgres/setup.hpp"
#include "source/postgres/horizon.hpp"
#include "source/postgres/vendor.hpp"

namespace levee::follow::postgres {
namespace {

/// The tables in `$1` and `$2`, with their partitions and heirs. It begins the next two queries.
constexpr std::string_view tree_clause = R"(
    with recursive tree as (
      select place, c.oid
      from unnest($1::name[], $2::name[]) with ordinality w(nspname, relname, place)
        join pg_namespace n using (nspname) join pg_class c on c.relname = w.relname and c.relnamespace = n.oid
      union select place, inhrelid from tree join pg_inherits on inhparent = tree.oid))";

/// The stream says nothing of DDL. But DDL rewrites rows of the catalog, each of which has the id
/// of the transaction that last did. This gives those ids for each table.
constexpr std::string_view fingerprints_query = R"({},
    publication as (select oid, xmin from pg_publication where pubname = 'levee')
    select place, md5(concat((select xmin from publication), {},
      string_agg(concat_ws(' ', c.oid, c.xmin,
        array(select xmin from pg_attribute where attrelid = c.oid and attnum > 0 order by attnum),
        array(select e.xmin from pg_attribute join pg_type t on t.oid = atttypid
                join pg_enum e on enumtypid in (t.oid, typelem, typbasetype)
              where attrelid = c.oid and attnum > 0 and atttypid >= 16384 order by e.oid),
        array(select xmin from pg_policy where polrelid = c.oid and c.relrowsecurity order by oid),
        array(select xmin from pg_rewrite where ev_class = c.oid and c.relhasrules order by oid),
        array(select oid from pg_publication_rel
              where prpubid = (select oid from publication)
                and prrelid = any(c.oid || array(select relid::oid from pg_partition_ancestors(c.oid)
                                                 where c.relispartition)) order by oid)),
        ',' order by c.oid)))
    from tree join pg_class c using (oid) group by place)";

/// Changes whenever a fingerprint does, so it must cover each catalog that they read. It scans each
/// once instead of once for each table.
constexpr std::string_view digest_query = R"({},
    members as materialized (select array_agg(oid) as oids, array_agg(place) as places from tree)
    select md5(array_send(oids) || array_send(places) || array_send(
        array(select xmin from pg_class where oid = any(oids)) ||
        array(select xmin from pg_attribute where attrelid = any(oids) and attnum > 0) ||
        array(select xmin from pg_policy where polrelid = any(oids)) ||
        array(select xmin from pg_rewrite where ev_class = any(oids)) ||
        array(select xmin from pg_enum union all select xmin from pg_inherits union all
              select xmin from pg_publication union all select xmin from pg_publication_rel))), {}
    from members)";

/// The transactions that have written to one of the relations in `$1`. A writer keeps its locks
/// until others can see what it wrote.
constexpr const char* writers_query = R"(
    with locks as materialized (select * from pg_locks where granted)
    select distinct own.transactionid from locks own join locks held using (virtualtransaction)
    where own.locktype = 'transactionid' and own.mode = 'ExclusiveLock'
      and held.mode not in ('AccessShareLock', 'RowShareLock') and held.relation = any($1::oid[]))";

class LogicalSession final : public Session {
 public:
  LogicalSession(const source::sql::Database& database, const source::Cancelled& stopped,
                 const source::Cancelled& late)
      : questions_(database.url(), database.timeout(), late, Connection::Purpose::queries) {
    const Connection::Obedience asking(questions_, late);
    require_none(server_needs(questions_));
    require_none(table_needs(questions_, {}));
    const bool has_schemas =
        !questions_.ask("select to_regclass('pg_catalog.pg_publication_namespace')")
             .at(0)
             .at(0)
             .empty();
    const char* const schemas =
        has_schemas ? "array(select oid from pg_publication_namespace where pnpubid = "
                      "(select oid from pg_publication where pubname = 'levee') order by oid)"
                    : "''";
    fingerprints_query_ = fmt::format(fmt::runtime(fingerprints_query), tree_clause, schemas);
    digest_query_ = fmt::format(fmt::runtime(digest_query), tree_clause, schemas);

    stream_.emplace(database.url(), database.timeout(), late, Connection::Purpose::replication);
    const std::string slot =
        fmt::format("levee_{:08x}{:08x}", std::random_device()(), std::random_device()());
    // This waits for the transactions that are writing now to end, however long they take.
    const Connection::Obedience streaming(*stream_, stopped);
    start_ = source::postgres::parse_lsn(
        stream_
            ->execute(fmt::format(
                "CREATE_REPLICATION_SLOT {} TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT", slot))
            .at(0)
            .at(1));
    stream_->execute(fmt::format(
        "START_REPLICATION SLOT {} LOGICAL 0/0 (proto_version '1', publication_names 'levee')",
        slot));

    const Connection::Obedience checking(questions_, stopped);
    if (questions_.ask("select 1 from pg_replication_slots where slot_name = $1", {slot}).empty()) {
      throw std::runtime_error("the url leads to more than one server");
    }
  }

  [[nodiscard]] Position start() const override { return start_; }

  std::string_view receive(const source::Cancelled& cancelled) override {
    const Connection::Obedience obedience(*stream_, cancelled);
    for (;;) {
      if (const auto now = std::chrono::steady_clock::now(); now >= next_report_) {
        next_report_ = now + poll_interval;
        report();
      }
      if (const auto message = stream_->receive_message()) return *message;
    }
  }

  void decode(std::string_view message, const Taps& taps, Backlog& backlog) override {
    decoder_.decode(message, taps, backlog);
  }

  source::sql::Connection& questions() override { return questions_; }

  Visibility visibility() override {
    return visibility_in(questions_.ask("select pg_current_snapshot()").at(0).at(0));
  }

  Heartbeat heartbeat(std::span<const Watch> watches) override {
    require_none(server_needs(questions_));
    const auto& [position, flushed, snapshot] = horizon_.read(questions_);
    Heartbeat heartbeat{position, visibility_in(snapshot)};
    if (std::exchange(last_snapshot_, snapshot) == snapshot) return heartbeat;
    watches = watches.first(fingerprints_.size());
    const Connection::Rows digest = digest_of(watches);
    if (std::exchange(last_digest_, digest) == digest) return heartbeat;
    const std::vector<std::string> now = fingerprints(watches);
    for (std::size_t i = 0; i < now.size(); ++i) {
      if (now[i] != fingerprints_[i]) heartbeat.reshaped.push_back(i);
    }
    return heartbeat;
  }

  std::vector<Inspection> inspect(std::span<const Watch> watches,
                                  std::span<const std::size_t> wanted) override {
    // These come first, so that a change during the inspection shows at the next heartbeat.
    last_digest_ = digest_of(watches);
    const std::vector<std::string> now = fingerprints(watches);
    const bool was_still = digest_of(watches) == last_digest_;
    fingerprints_.resize(watches.size());
    std::vector<Inspection> inspections;
    for (const std::size_t number : wanted) {
      fingerprints_[number] = now[number];
      inspections.push_back(inspect_one(number, watches[number]));
    }
    // The digest may stand for the fingerprints only if they are all of the same moment.
    if (!was_still || now != fingerprints_) last_digest_.clear();
    return inspections;
  }

 private:
  Inspection inspect_one(std::size_t number, const Watch& watch) {
    const Standing standing = standing_of(questions_, watch);
    Inspection inspection{.trouble = in_one(table_needs(questions_, {&standing, 1}))};
    if (!standing.table) return inspection;
    Tap tap = tap_for(number, watch, *standing.table);
    tap.sees_old_values = standing.has_old_values;
    for (const std::string& oid : standing.relations) inspection.taps.emplace(oid, tap);
    for (const auto& row : questions_.ask(
             writers_query, {fmt::format("{{{}}}", fmt::join(standing.relations, ","))})) {
      inspection.in_doubt.push_back({std::stoull(row[0])});
    }
    return inspection;
  }

  static key::Parts names_of(std::span<const Watch> watches) {
    key::Parts names{"{}", "{}"};
    for (const Watch& watch : watches) {
      source::postgres::add_element(names[0], watch.table.schema);
      source::postgres::add_element(names[1], watch.table.bare_name);
    }
    return names;
  }

  Connection::Rows digest_of(std::span<const Watch> watches) {
    return questions_.ask(digest_query_, names_of(watches));
  }

  std::vector<std::string> fingerprints(std::span<const Watch> watches) {
    std::vector<std::string> found(watches.size());
    for (auto& row : questions_.ask(fingerprints_query_, names_of(watches)))
      found.at(std::stoul(row[0]) - 1) = std::move(row[1]);
    return found;
  }

  /// Confirms what has been received, so that the slot keeps no log, and asks how far the server
  /// is.
  void report() {
    std::string message = "r";
    for (const Position number :
         {decoder_.position(), decoder_.position(), decoder_.position(), Position{0}}) {
      for (int shift = 56; shift >= 0; shift -= 8) message += static_cast<char>(number >> shift);
    }
    stream_->send_message(message + '\1');
  }

  Connection questions_;
  source::postgres::Horizon horizon_;
  std::string last_snapshot_;
  std::string digest_query_;
  Connection::Rows last_digest_;
  std::string fingerprints_query_;
  std::vector<std::string> fingerprints_;

  std::optional<Connection> stream_;
  Position start_ = 0;
  Decoder decoder_;
  std::chrono::steady_clock::time_point next_report_;
};

std::unique_ptr<Session> connect(const source::sql::Database& database,
                                 const source::Cancelled& stopped, const source::Cancelled& late) {
  return std::make_unique<LogicalSession>(database, stopped, late);
}

}  // namespace

const Protocol protocol{connect, review};

}  // namespace levee::follow::postgres
