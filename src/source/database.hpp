#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <levee/error.hpp>
#include <levee/options.hpp>

#include "key/pattern.hpp"
#include "source/table.hpp"
#include "source/trip.hpp"

namespace levee::source {

/// The database is down or out of reach, so nothing can be said of the settings.
class Unreachable : public OptionError {
 public:
  explicit Unreachable(const std::string& message) : OptionError(message, {"url"}) {}
};

/// What a database says about one key.
struct Fetched {
  enum class Status : std::uint8_t { found, absent, failed };

  Status status = Status::absent;
  /// The value, or why this key failed.
  std::string text{};
  /// False if the key reached its row under a spelling other than the row's own. Invalidating the
  /// row's own key would miss such a copy, so it is served but not kept.
  bool cacheable = true;
};

/// One cache's `table`, `query` or `path`, checked against its source.
class Query {
 public:
  Query() = default;
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  virtual ~Query() = default;

  /// The cache's key pattern. Under `table`, the placeholders have their columns' types.
  [[nodiscard]] virtual const key::Pattern& pattern() const = 0;
  [[nodiscard]] virtual bool takes_batches() const { return true; }
  /// If not, the source runs a query for each key of a batch.
  [[nodiscard]] virtual bool reads_sets() const { return true; }

  /// One answer per key, in order, in one trip to the database. It sees every commit that finished
  /// before the call. Blocks; any number of threads may call it. Throws if the whole batch fails.
  /// If several keys prove too slow or too large for one trip, it answers only the first few, or
  /// none.
  virtual std::vector<Fetched> fetch(std::span<const key::Parts> keys,
                                     const Cancelled& cancelled) = 0;

  /// What must change before this cache can serve, a sentence each.
  virtual std::vector<std::string> needs() { return {}; }
  /// What to change so that it serves well.
  virtual std::vector<std::string> advice() { return {}; }
};

using OnKey = std::function<void(key::Parts&)>;

/// A database, or a service, that Levee only reads. It outlives its queries.
class Database {
 public:
  Database() = default;
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  virtual ~Database() = default;

  /// Throws OptionError naming the cache's setting at fault, such as {"columns"}. The caller has
  /// checked which settings go together. If the database is down, the first fetch checks the rest.
  virtual std::unique_ptr<Query> prepare(const CacheOptions& cache, key::Pattern pattern) = 0;

  /// The app's own tables, by name.
  virtual std::vector<Table> tables() = 0;
  /// A table or a view. Throws OptionError naming `setting` if there is none.
  virtual Table table(const std::string& name, const char* setting) = 0;

  /// `name` as an identifier.
  [[nodiscard]] virtual std::string quote(std::string_view name) const = 0;
  /// How many columns a SELECT gives. Throws OptionError naming {"query"} if it is no such thing.
  virtual std::size_t count_columns(const std::string& select) = 0;
  /// Streams its rows as the parts of keys, less those with a NULL. It sees every commit that
  /// finished before the call, and may run for `longest_scan`. Throws if it does not get them all.
  virtual void scan(const std::string& select, const Cancelled& cancelled, const OnKey& on_key) = 0;

  /// Closes those that are idle beyond that many, from now on, and allows as many at once.
  virtual void keep_connections(std::size_t count) = 0;

  /// What to change so that Levee and the database work well together, a sentence each.
  virtual std::vector<std::string> advice() { return {}; }
};

/// Whether a fetch failed because its cache does not fit the database, which is otherwise well.
bool is_a_misfit(const std::exception_ptr& failure);

/// Opens `options.url`. Throws OptionError naming the source's setting at fault, such as {"url"}.
/// A server that is down is no error: the members throw Unreachable until it is back.
std::unique_ptr<Database> open(const SourceOptions& options);

}  // namespace levee::source
