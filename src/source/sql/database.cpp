#include "source/sql/database.hpp"

#include <utility>

#include <fmt/format.h>

#include "source/planning.hpp"
#include "source/sql/query.hpp"

namespace levee::source::sql {

namespace {

Sql checked_select(const std::string& text, Dialect dialect) {
  const Select select(text, dialect);
  select.require_reading();
  match_parameters(select.parameters(), {});
  return {select.with({})};
}

class KeyReceiver final : public Receiver {
 public:
  KeyReceiver(const Statement& statement, const OnKey& on_key)
      : statement_(statement), on_key_(on_key) {}

  void row(std::span<const Value> values) override {
    if (read_key(statement_, values, parts_)) on_key_(parts_);
  }
  void end(const Failure* failure) override {
    if (failure != nullptr) throw Failure(*failure);
  }

 private:
  const Statement& statement_;
  const OnKey& on_key_;
  key::Parts parts_;
};

}  // namespace

Database::Database(std::unique_ptr<Vendor> vendor, const SourceOptions& options)
    : vendor_(std::move(vendor)),
      timeout_(options.timeout),
      is_followed_(options.follow.value_or(false)),
      primary_(*vendor_, ServerUrl::parse(options.url), options),
      replicas_(*vendor_, primary_, options) {
  try {
    run_inspection("url", [](Connection&) {});
  } catch (const Unreachable&) {  // NOLINT(bugprone-empty-catch): whoever needs it is told
  }
}

std::unique_ptr<source::Query> Database::prepare(const CacheOptions& cache, key::Pattern pattern) {
  return std::make_unique<Query>(*this, cache, std::move(pattern));
}

std::vector<Table> Database::tables() {
  std::vector<Table> tables;
  for (const std::string& name :
       inspect("url", [&](Connection& c) { return vendor_->table_names(c, false); })) {
    tables.push_back(table(name, "url"));
  }
  return tables;
}

Table Database::table(const std::string& name, const char* setting) {
  return inspect(setting, [&](Connection& c) { return resolve_table(*vendor_, c, name, setting); });
}

std::size_t Database::count_columns(const std::string& select) {
  const Sql sql = checked_select(select, vendor_->dialect());
  return inspect("query", [&](Connection& c) { return c.statement(sql).names.size(); });
}

void Database::scan(const std::string& select, const Cancelled& cancelled, const OnKey& on_key) {
  // The pool's sessions have the server stop any statement that outlasts the timeout.
  const Cancelled is_late = after(inspection_time(timeout_));
  const auto connection =
      vendor_->connect(url(), longest_scan, [&] { return cancelled() || is_late(); });
  const Connection::Obedience obedience(*connection, cancelled);
  Statement& statement = connection->statement(checked_select(select, vendor_->dialect()));
  KeyReceiver receiver(statement, on_key);
  statement.run(std::array{key::Parts()}, receiver);
}

std::vector<std::string> Database::advice() {
  run_inspection("url", [](Connection& connection) { connection.execute("select 1"); });
  return replicas_.advice();
}

void Database::load(const Cancelled& cancelled, const Pool::Work& work) {
  if (!replicas_.serve(cancelled, work)) primary_.use(cancelled, work);
}

void Database::run_inspection(const char* setting, const Pool::Work& work) {
  {
    const std::lock_guard lock(outage_mutex_);
    if (may_try_again_ && !may_try_again_()) throw Unreachable(outage_);
  }
  const Cancelled late = after(inspection_time(timeout_));
  try {
    primary_.use([&] { return is_closed_ || late(); }, work);
  } catch (const Failure& failure) {
    using enum Failure::Kind;
    if (failure.kind() == refused) throw OptionError(failure.what(), {"url"});
    if (failure.kind() != lost && failure.kind() != interrupted) {
      throw OptionError(fmt::format("cannot use the {}: {}", setting, failure.what()), {setting});
    }
    const std::lock_guard lock(outage_mutex_);
    outage_ = fmt::format("cannot reach {}: {}", url().place(), failure.what());
    may_try_again_ = after(Duration(200));
    throw Unreachable(outage_);
  }
}

}  // namespace levee::source::sql
