#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "key/pattern.hpp"
#include "source/table.hpp"

namespace levee::source {

/// What a database says about one key.
struct Fetched {
  enum class Status : std::uint8_t { found, absent, failed };

  Status status = Status::absent;
  /// The row JSON, or why this key failed.
  std::string text{};
  /// False if the key reached its row under a spelling other than the row's own. Invalidating the
  /// row's own key would miss such a copy, so it is served but not kept.
  bool cacheable = true;
};

/// Says whether the query should stop: its time is up, or the node is closing. Cheap to call.
using Cancelled = std::function<bool()>;

/// One cache's `table` or `query`, checked against its database.
class Query {
 public:
  Query() = default;
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  virtual ~Query() = default;

  /// The cache's key pattern. Under `table`, the placeholders have their columns' types.
  [[nodiscard]] virtual const key::Pattern& pattern() const = 0;

  /// One answer per key, in order, in one trip to the database. It sees every commit that finished
  /// before the call. Blocks; any number of threads may call it. Throws if the whole batch fails.
  /// If several keys prove too slow or too large for one trip, it answers only the first few, or
  /// none.
  virtual std::vector<Fetched> fetch(std::span<const key::Parts> keys,
                                     const Cancelled& cancelled) = 0;

  /// What to change so that this cache serves well, a sentence each.
  virtual std::vector<std::string> advice() = 0;
};

/// A database that Levee only reads. It outlives its queries.
class Database {
 public:
  Database() = default;
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  virtual ~Database() = default;

  /// Throws OptionError naming the cache's setting at fault, such as {"columns"}. The caller has
  /// checked that exactly one of `table` and `query` is set.
  virtual std::unique_ptr<Query> prepare(const CacheOptions& cache, key::Pattern pattern) = 0;

  /// The app's own tables, by name.
  virtual std::vector<Table> tables() = 0;

  /// What to change so that Levee and the database work well together, a sentence each.
  virtual std::vector<std::string> advice() = 0;
};

/// Opens `options.url`. Throws OptionError naming the source's setting at fault, such as {"url"}.
std::unique_ptr<Database> open(const SourceOptions& options);

}  // namespace levee::source
