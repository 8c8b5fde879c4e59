#include "engine/validate.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "engine/tag_rules.hpp"
#include "source/url.hpp"
#include "text/names.hpp"

namespace levee::engine {
namespace {

void require(bool condition, const std::string& setting, const std::string& complaint) {
  if (!condition) throw OptionError(setting + " " + complaint, {setting});
}

void validate_refreshing(const CacheOptions& cache) {
  for (const auto& [setting, time] :
       {std::pair("refresh_after", cache.refresh_after), {"refresh_every", cache.refresh_every}}) {
    require(!time || *time >= Duration(10), setting, "must be at least 10ms");
    require(!time || *time < shortest_life(cache), setting,
            fmt::format("must be under {}s, the shortest life that ttl and jitter give",
                        std::chrono::duration<double>(shortest_life(cache)).count()));
  }
  require(!cache.warm_every || *cache.warm_every >= std::chrono::seconds(1), "warm_every",
          "must be at least 1s");
  require(!cache.audit_every || *cache.audit_every >= std::chrono::seconds(1), "audit_every",
          "must be at least 1s");
  require(!cache.idle_ttl || (*cache.idle_ttl > Duration(0) && *cache.idle_ttl < cache.ttl),
          "idle_ttl",
          "must be positive and shorter than ttl, which still ends an entry that is in use");
  require(!cache.refresh_every || !cache.idle_ttl || *cache.idle_ttl > 2 * *cache.refresh_every,
          "idle_ttl", "must be over twice refresh_every, or keys would end between refreshes");
}

void validate_ttl_by(const CacheOptions& cache) {
  const auto& [column, values] = cache.ttl_by;
  require(!column.empty() || values.empty(), "ttl_by", "needs a column");
  if (column.empty()) return;
  require(cache.rows == Rows::one, "ttl_by", "needs rows = \"one\"");
  require(cache.columns.empty() || std::ranges::count(cache.columns, column) > 0, "ttl_by",
          "names '" + column + "', which is not among columns" +
              text::did_you_mean(column, cache.columns));
  for (const auto& [value, ttl] : values)
    require(ttl >= Duration(0), "ttl_by", "cannot have a negative time");
}

void validate_guards(const CacheOptions& cache) {
  require(!cache.stale_if_error || *cache.stale_if_error > Duration(0), "stale_if_error",
          "must be positive");
  require(!cache.stale_if_error || !cache.strict, "stale_if_error",
          "and strict clash: set only one");
  require(!cache.soft_timeout || cache.stale_if_error, "soft_timeout", "goes with stale_if_error");
  require(!cache.soft_timeout || *cache.soft_timeout >= Duration(0), "soft_timeout",
          "cannot be negative");
  require(!cache.bloom || cache.rows == Rows::one, "bloom",
          R"(needs rows = "one", since with "many" no key is absent)");
  require(!cache.max_value_size || *cache.max_value_size > 0, "max_value_size", "must be positive");
}

void validate_limits(const CacheOptions& cache) {
  require(cache.ttl > Duration(0), "ttl", "must be positive");
  require(cache.absent_ttl >= Duration(0), "absent_ttl", "cannot be negative");
  require(cache.jitter >= 0 && cache.jitter < 1, "jitter",
          "is a share of the ttl, from 0 to under 1 (100%)");
  require(cache.max_staleness >= Duration(50), "max_staleness", "must be at least 50ms");
  require(!cache.local_ttl || *cache.local_ttl > Duration(0), "local_ttl", "must be positive");
  require(!cache.memory || *cache.memory >= 1000, "memory", "must be at least 1KB");
  validate_refreshing(cache);
  validate_ttl_by(cache);
  validate_guards(cache);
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

int ways_to_warm(const CacheOptions& cache, const detail::Binding& binding) {
  const auto& [all, keys, query] = cache.warm;
  const std::array given{binding.warm != nullptr, all, !keys.empty(), !query.empty()};
  return static_cast<int>(std::ranges::count(given, true));
}

bool can_list_all(const CacheOptions& cache, const detail::Binding& binding, bool has_parts) {
  return binding.all_keys || !cache.all_keys.empty() || (!cache.table.empty() && has_parts);
}

void check_upkeep(const CacheOptions& cache, const detail::Binding& binding,
                  const key::Pattern* pattern) {
  const Warm& warm = cache.warm;
  const int warm_ways = ways_to_warm(cache, binding);
  const bool knows_all =
      can_list_all(cache, binding, pattern == nullptr || !pattern->placeholders().empty());
  constexpr const char* needs_all =
      "needs a table to scan, or all_keys to list the keys that exist";
  require(warm_ways <= 1, "warm", "is given in more than one way");
  require(!warm.all || knows_all, "warm", needs_all);
  require(!cache.bloom || knows_all, "bloom", needs_all);
  require(!cache.refresh_every || warm_ways > 0, "refresh_every",
          "needs warm, to name the keys to refresh");
  require(cache.warm_at.empty() || warm_ways > 0, "warm_at",
          "needs warm, to name the keys to load");
  require(cache.table.empty() || (!binding.all_keys && cache.all_keys.empty()), "all_keys",
          "and table clash: a table's own keys are scanned");
  require(!cache.warm_every || warm_ways > 0, "warm_every", "needs warm, to name the keys to load");
  require(!binding.all_keys || cache.all_keys.empty(), "all_keys",
          "is given both as a query and as a callback");
  require(!binding.fallback || !cache.fallback, "fallback",
          "is given both as a value and as a callback");
  require(!binding.ttl_by || cache.ttl_by.column.empty(), "ttl_by",
          "is given both as a column and as a callback");
  if (cache.bloom && !binding.all_keys && cache.table.empty()) {
    const auto is_integer = [](const key::Placeholder& part) {
      return part.type == key::PartType::integer;
    };
    require(pattern != nullptr ? std::ranges::all_of(pattern->placeholders(), is_integer)
                               : std::ranges::count(binding.key.integer_parts, false) == 0,
            "bloom",
            "needs a table, or a key of integers such as {id:int}, since a query may find text "
            "under other spellings");
  }
  check_fallback(cache, binding);
  if (pattern != nullptr) return;
  require(binding.key.make_key || (!knows_all && warm_ways == 0), knows_all ? "all_keys" : "warm",
          "needs keys that are integers, strings or tuples of those, or have a Codec");
  require(binding.same_value || !cache.audit_every, "audit_every",
          fmt::format("cannot work: {}", incomparable));
  require(binding.make_entry || !cache.fallback, "fallback",
          "needs the values to have a Codec; or give a callback");
  require(binding.encode || cache.ttl_by.column.empty(), "ttl_by",
          "needs the values to have a Codec that gives JSON; or give a callback");
}

void check_fallback(const CacheOptions& cache, const detail::Binding& binding) try {
  if (cache.fallback && binding.check_bytes) binding.check_bytes(*cache.fallback);
} catch (const std::exception& error) {
  require(false, "fallback", fmt::format("is no value of the cache's type: {}", error.what()));
}

Duration shortest_life(const CacheOptions& cache) {
  const Duration ttl = std::min(cache.ttl, Duration(detail::never));
  return ttl - std::chrono::duration_cast<Duration>(ttl * cache.jitter);
}

// Half of what it can spare: more lets nodes whose clocks differ share loads, and less leaves time
// for the refresh to finish.
Duration refresh_leeway(const CacheOptions& cache) {
  return std::min(*cache.refresh_every, shortest_life(cache) - *cache.refresh_every) / 2;
}

void validate(const SourceOptions& source) {
  require(source.max_concurrency >= 1 && source.max_concurrency <= 1024, "max_concurrency",
          "must be from 1 to 1024");
  require(source.max_queue >= 1, "max_queue", "must be at least 1");
  require(source.timeout > Duration(0), "timeout", "must be positive");
  require(source.max_rate.value_or(1) >= 1 && source.max_rate <= 1'000'000'000U, "max_rate",
          "must be from 1 to 1000000000");
  require(source.max_concurrency_total.value_or(1) >= 1, "max_concurrency_total",
          "must be at least 1");
  require(
      !source.slow_call || (*source.slow_call > Duration(0) && *source.slow_call <= source.timeout),
      "slow_call", "must be positive, and at most timeout");
  require(source.warning_below >= 0 && source.warning_below <= 1, "warning_below",
          "is a share of calls, from 0 to 1 (100%)");
  require(source.error_below >= 0 && source.error_below <= 1, "error_below",
          "is a share of calls, from 0 to 1 (100%)");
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

void validate_aside_cache(const CacheOptions& cache) {
  require(!cache.key.empty(), "key", "is missing: give a pattern such as \"user:{id}\"");
  validate_limits(cache);
}

void validate_loader_cache(const CacheOptions& cache) {
  forbid_sql(cache, "is for a cache that reads a database, and this one has a loader");
  require(cache.path.empty(), "path", "is for a cache whose source is HTTP");
  require(cache.key.empty() || !cache.depends_on.empty() || !cache.tags.empty() ||
              !cache.warm.keys.empty(),
          "key",
          "is for a cache that reads a database or has depends_on or tags, and this one has only a "
          "loader");
  validate_limits(cache);
}

}  // namespace levee::engine
