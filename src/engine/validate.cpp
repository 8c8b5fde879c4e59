#include "engine/validate.hpp"

#include <algorithm>
#include <cctype>

#include "engine/tag_rules.hpp"
#include "source/url.hpp"
#include "text/names.hpp"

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
  require(!cache.local_ttl || *cache.local_ttl > Duration(0), "local_ttl", "must be positive");
  require(!cache.memory || *cache.memory >= 1000, "memory", "must be at least 1KB");
}

bool is_http(const SourceOptions& source) {
  return !source.url.empty() && source::kind_of(source.url) == source::Kind::http;
}

void forbid_sql(const CacheOptions& cache, const std::string& complaint) {
  require(cache.table.empty(), "table", complaint);
  require(cache.columns.empty(), "columns", complaint);
  require(cache.query.empty(), "query", complaint);
  require(cache.rows == Rows::one, "rows", complaint);
}

}  // namespace

void validate(const SharedOptions& shared) {
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_.:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  require(!shared.name_space.empty() && shared.name_space.size() <= 100 &&
              std::ranges::all_of(shared.name_space, fits),
          "namespace", "must be 1 to 100 letters, digits, and - _ . :");
  require(shared.timeout > Duration(0) && shared.timeout <= std::chrono::minutes(1), "timeout",
          "must be positive, and at most a minute");
  require(!shared.url.empty() || shared.log.empty(), "url",
          "is missing: give the store, which may be the log's Redis");
  require(!shared.log.empty() || !text::lower(shared.url).starts_with("memcached:"), "log",
          "is missing: Memcached needs a Redis to keep the log");
}

void check_tags(const CacheOptions& cache, const std::vector<std::string>& parts) {
  const std::optional<std::string> member = TagRules(cache.tags, parts).member();
  require(!member || cache.columns.empty() || std::ranges::count(cache.columns, *member) > 0,
          "tags",
          "has {" + member.value_or("") + "}, which is neither a placeholder nor among columns");
}

void check_codecs(const CacheOptions& cache, const std::vector<std::string>& parts,
                  const detail::Binding& binding, bool is_in_a_group) {
  const std::optional<std::string> member = TagRules(cache.tags, parts).member();
  require(!member || binding.encode, "tags",
          "has {" + member.value_or("") +
              "}, which is no placeholder of key, and the values have no Codec to give JSON");
  require(!is_in_a_group || binding.key.parts_of, "key",
          "must be an integer, a string or a tuple of those, or have a Codec, for other nodes to "
          "know it");
  require(!is_in_a_group || !cache.shared || binding.encode, "shared",
          "values need a Codec with encode and decode; or set shared = false to keep them on each "
          "node");
}

void validate(const SourceOptions& source) {
  require(source.max_concurrency >= 1 && source.max_concurrency <= 1024, "max_concurrency",
          "must be from 1 to 1024");
  require(source.max_queue >= 1, "max_queue", "must be at least 1");
  require(source.timeout > Duration(0), "timeout", "must be positive");
  const bool has_url = !source.url.empty();
  const bool is_server = has_url && source::is_server(source::kind_of(source.url));
  require(has_url || !source.follow.value_or(false), "follow", "needs a url to follow");
  require(!is_http(source) || !source.follow.value_or(false), "follow",
          "is for a database; to invalidate an HTTP source's caches by one, give them depends_on");
  require(!is_server || source.follow.has_value(), "follow",
          "is missing: write follow = true to have commits invalidate the caches, or false to let "
          "changes show within ttl");
  require(is_server || source.replicas.empty(), "replicas", "are for PostgreSQL and MySQL");
  for (const std::string& replica : source.replicas) {
    require(source::kind_of(replica, "replicas") == source::kind_of(source.url), "replicas",
            "must be of the same kind of database as url");
  }
  require(is_http(source) || source.headers.empty(), "headers", "are for an HTTP source");
  require(is_http(source) || source.ca_file.empty(), "ca_file",
          "is for an HTTPS source; a database takes its TLS settings in the url");
}

void validate_sql_cache(const CacheOptions& cache, const SourceOptions* source) {
  require(!cache.key.empty(), "key", "is missing: give a pattern such as \"user:{id}\"");
  require(!cache.source.empty(), "source", "is missing: name the source to read from");
  validate_limits(cache);
  if (source != nullptr && is_http(*source)) {
    forbid_sql(cache, "is for a cache that reads a database, and this one's source is HTTP");
    return;
  }
  require(cache.path.empty(), "path", "is for a cache whose source is HTTP");
  require(!cache.table.empty() || !cache.query.empty(), "table", "or query is missing");
  require(cache.table.empty() || cache.query.empty(), "query", "and table clash: set only one");
  require(cache.columns.empty() || cache.query.empty(), "columns",
          "goes with table; a query names its own");
}

void validate_loader_cache(const CacheOptions& cache) {
  forbid_sql(cache, "is for a cache that reads a database, and this one has a loader");
  require(cache.path.empty(), "path", "is for a cache whose source is HTTP");
  require(cache.key.empty() || !cache.depends_on.empty() || !cache.tags.empty(), "key",
          "is for a cache that reads a database or has depends_on or tags, and this one has only a "
          "loader");
  validate_limits(cache);
}

}  // namespace levee::engine
