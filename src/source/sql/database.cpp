#include "source/sql/database.hpp"

#include <utility>

#include <fmt/format.h>

#include "source/sql/query.hpp"

namespace levee::source::sql {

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
