#include "engine/validate.hpp"

namespace levee::engine {
namespace {

void require(bool condition, const std::string& setting, const std::string& complaint) {
  if (!condition) throw OptionError(setting + " " + complaint, {setting});
}

void validate_limits(const CacheOptions& cache) {
  require(cache.ttl > Duration(0), "ttl", "must be positive");
  require(cache.absent_ttl >= Duration(0), "absent_ttl", "cannot be negative");
  require(cache.jitter >= 0 && cache.jitter < 1, "jitter",
          "is a share of the ttl, from 0 to under 1 (100%)");
  require(cache.max_staleness >= Duration(50), "max_staleness", "must be at least 50ms");
  require(!cache.memory || *cache.memory >= 1000, "memory", "must be at least 1KB");
}

}  // namespace

void validate(const SourceOptions& source) {
  require(source.max_concurrency >= 1 && source.max_concurrency <= 1024, "max_concurrency",
          "must be from 1 to 1024");
  require(source.max_queue >= 1, "max_queue", "must be at least 1");
  require(source.timeout > Duration(0), "timeout", "must be positive");
  require(!source.url.empty() || !source.follow.value_or(false), "follow", "needs a url to follow");
}

void validate_sql_cache(const CacheOptions& cache) {
  require(!cache.key.empty(), "key", "is missing: give a pattern such as \"user:{id}\"");
  require(!cache.source.empty(), "source", "is missing: name the source to read from");
  require(!cache.table.empty() || !cache.query.empty(), "table", "or query is missing");
  require(cache.table.empty() || cache.query.empty(), "query", "and table clash: set only one");
  require(cache.columns.empty() || cache.query.empty(), "columns",
          "goes with table; a query names its own");
  validate_limits(cache);
}

void validate_loader_cache(const CacheOptions& cache) {
  const std::string complaint = "is for a cache that reads a database, and this one has a loader";
  require(cache.key.empty(), "key", complaint);
  require(cache.table.empty(), "table", complaint);
  require(cache.columns.empty(), "columns", complaint);
  require(cache.query.empty(), "query", complaint);
  require(cache.rows == Rows::one, "rows", complaint);
  validate_limits(cache);
}

}  // namespace levee::engine
