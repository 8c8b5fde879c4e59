#include "source/sqlite/database.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "source/planning.hpp"
#include "source/sqlite/advice.hpp"
#include "source/sqlite/catalog.hpp"
#include "source/sqlite/lookup.hpp"
#include "source/sqlite/pool.hpp"

namespace levee::source::sqlite {
namespace {

/// Whether the other keys of a batch can still be read after this failure.
bool concerns_one_key(const Failure& failure) {
  const int code = failure.code();
  return code == SQLITE_ERROR || code == SQLITE_TOOBIG || code == SQLITE_MISMATCH ||
         code == SQLITE_CONSTRAINT;
}

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(const std::filesystem::path& path, Duration timeout)
      : pool_(std::filesystem::absolute(path)), timeout_(timeout) {
    inspect([](Connection& connection) { return table_names(connection); });
  }

  std::unique_ptr<Query> prepare(const CacheOptions& cache, key::Pattern pattern) override;
  std::vector<Table> tables() override { return inspect(app_tables); }
  Table table(const std::string& name, const char* setting) override {
    return inspect([&](Connection& connection) {
      std::optional<Table> found = find_table(connection, name);
      if (!found) throw no_such_table(name, table_names(connection), setting);
      return std::move(*found);
    });
  }
  void keep_connections(std::size_t count) override { pool_.keep(count); }
  std::vector<std::string> advice() override { return inspect(advise_on_file); }

  [[nodiscard]] std::string quote(std::string_view name) const override {
    return sqlite::quote(name);
  }
  std::size_t count_columns(const std::string& select) override {
    try {
      return inspect([&](Connection& connection) {
        return make_plan(connection, {.query = select}, key::Pattern("keys")).outputs.size();
      });
    } catch (const Failure& failure) {
      throw OptionError(fmt::format("cannot use the query: {}", failure.what()), {"query"});
    }
  }
  void scan(const std::string& select, const Cancelled& cancelled, const OnKey& on_key) override {
    pool_.read(cancelled, [&](Pool::Snapshot& snapshot) {
      Statement row = snapshot.connection.prepare(select);
      key::Parts parts;
      row.for_each_row([&] {
        if (read_key(row, parts)) on_key(parts);
      });
    });
  }

  Pool& pool() { return pool_; }
  [[nodiscard]] Duration timeout() const { return timeout_; }

  /// Returns `work(connection)`, for reads that no fetch's deadline covers.
  template <class Work>
  std::invoke_result_t<Work, Connection&> inspect(Work work) {
    const Cancelled late = after(inspection_time(timeout_));
    std::optional<std::invoke_result_t<Work, Connection&>> result;
    pool_.read(late, [&](Pool::Snapshot& snapshot) { result = work(snapshot.connection); });
    return std::move(result).value();
  }

 private:
  Pool pool_;
  Duration timeout_;
  std::atomic<std::size_t> queries_{0};
};

class SqliteQuery final : public Query {
 public:
  SqliteQuery(SqliteDatabase& database, std::size_t number, CacheOptions cache,
              key::Pattern written)
      : database_(database),
        number_(number),
        cache_(std::move(cache)),
        written_(std::move(written)),
        typed_(database.inspect([&](Connection& c) { return plan(c).pattern; })) {}

  [[nodiscard]] const key::Pattern& pattern() const override { return typed_; }

  std::vector<Fetched> fetch(std::span<const key::Parts> keys,
                             const Cancelled& cancelled) override {
    std::vector<Fetched> answers;
    answers.reserve(keys.size());
    Cancelled is_overlong;
    const Cancelled should_stop = [&] { return cancelled() || (is_overlong && is_overlong()); };
    database_.pool().read(should_stop, [&](Pool::Snapshot& snapshot) {
      answers.clear();
      const Plan& current = plan_for(snapshot);
      Statement& statement = snapshot.connection.statement(current.sql);
      if (keys.size() > 1) is_overlong = after(longest_batch(database_.timeout()));
      constexpr std::size_t enough_bytes = 1 << 20;
      for (std::size_t bytes = 0; answers.size() < keys.size() && bytes < enough_bytes;) {
        try {
          answers.push_back(look_up(current, statement, keys[answers.size()]));
        } catch (const Failure& failure) {
          if (failure.code() == SQLITE_INTERRUPT && !cancelled()) return;
          if (!concerns_one_key(failure)) throw;
          answers.push_back({.status = Fetched::Status::failed, .text = failure.what()});
        }
        bytes += answers.back().text.size();
      }
    });
    return answers;
  }

  std::vector<std::string> advice() override {
    return database_.inspect([&](Connection& c) { return advise_on_plan(c, plan(c)); });
  }

 private:
  Plan plan(Connection& connection) const { return make_plan(connection, cache_, written_); }

  const Plan& plan_for(Pool::Snapshot& snapshot) const {
    if (const auto found = snapshot.plans.find(number_); found != snapshot.plans.end()) {
      return found->second;
    }
    Plan fresh = plan(snapshot.connection);
    require_same_types(fresh.pattern.placeholders(), typed_.placeholders(), cache_.table);
    return snapshot.plans.emplace(number_, std::move(fresh)).first->second;
  }

  SqliteDatabase& database_;
  std::size_t number_;
  CacheOptions cache_;
  key::Pattern written_;
  key::Pattern typed_;
};

std::unique_ptr<Query> SqliteDatabase::prepare(const CacheOptions& cache, key::Pattern pattern) {
  try {
    return std::make_unique<SqliteQuery>(*this, queries_++, cache, std::move(pattern));
  } catch (const Failure& failure) {
    const char* const setting = cache.table.empty() ? "query" : "table";
    throw OptionError(fmt::format("cannot use the {}: {}", setting, failure.what()), {setting});
  }
}

}  // namespace

std::unique_ptr<Database> open(const std::filesystem::path& path, const SourceOptions& options) {
  if (options.follow == false) {
    throw OptionError("a SQLite source is always followed; remove follow = false", {"follow"});
  }
  try {
    return std::make_unique<SqliteDatabase>(path, options.timeout);
  } catch (const Failure& failure) {
    throw OptionError(fmt::format("cannot read {}: {}", path.string(), failure.what()), {"url"});
  }
}

}  // namespace levee::source::sqlite
