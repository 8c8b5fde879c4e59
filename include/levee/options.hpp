#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <levee/clock.hpp>
#include <levee/executor.hpp>
#include <levee/health.hpp>
#include <levee/hot_keys.hpp>

// Each setting has the name that it has in levee.toml. docs/configuration.md describes them all.

namespace levee {

/// Where values come from, and how hard Levee may press it.
struct SourceOptions {
  bool operator==(const SourceOptions&) const = default;

  /// `sqlite:PATH`, `postgresql://`, `mysql://`, `http://` or `https://`. Leave it empty for a
  /// budget that the app's own loaders share.
  std::string url{};
  /// Whether commits invalidate the caches. Always on for SQLite; must be stated for PostgreSQL and
  /// MySQL.
  std::optional<bool> follow{};
  /// Queries running at once.
  std::size_t max_concurrency = 16;
  /// Keys waiting for their turn. A miss beyond this fails at once as overloaded.
  std::size_t max_queue = 100'000;
  /// The longest that a key waits for its turn, and the longest that a query runs.
  Duration timeout = std::chrono::seconds(2);
  /// The URLs of replicas, which take loads whenever they have caught up.
  std::vector<std::string> replicas{};
  /// What an HTTP source is sent with each request.
  std::map<std::string, std::string> headers{};
  /// The authorities that an HTTPS source is checked against, in place of the system's.
  std::string ca_file{};
  /// Queries in any second, from this node.
  std::optional<std::size_t> max_rate{};
  /// Queries running at once, divided among the group's nodes. Each node gets at least one.
  std::optional<std::size_t> max_concurrency_total{};
  /// A call that takes this long counts as failed for the breaker and the level. By default
  /// `timeout`.
  std::optional<Duration> slow_call{};
  /// The shares of calls that must succeed for the source to stay below those levels.
  double warning_below = 0.999;
  double error_below = 0.9;
};

/// Which keys of a cache a change to a row invalidates. With neither member set, all of them.
struct Dependency {
  bool operator==(const Dependency&) const = default;

  /// For each placeholder, the row's column that it equals.
  std::map<std::string, std::string> columns{};
  /// A SELECT of the keys' parts, in which `:name` stands for a column of the row.
  std::string keys{};
};

enum class Rows : std::uint8_t {
  one,   ///< The value is a JSON object. No row is absent; several are an error.
  many,  ///< The value is a JSON array, which may be empty.
};

/// The order in which a source's caches stop loading as its level rises.
enum class Priority : std::uint8_t { low, normal, essential };

/// A lifetime that depends on a member of the value's JSON.
struct TtlBy {
  bool operator==(const TtlBy&) const = default;

  std::string column{};
  /// By its value, with `ttl` for any other. If empty, the column holds the lifetime in seconds.
  std::map<std::string, Duration> values{};
};

/// The keys to load before they are read. Set one member.
struct Warm {
  bool operator==(const Warm&) const = default;

  bool all = false;
  /// As the cache's pattern spells them or, without one, their parts with colons between.
  std::vector<std::string> keys{};
  /// A SELECT with a column for each part of a key.
  std::string query{};
};

struct CacheOptions {
  bool operator==(const CacheOptions&) const = default;

  /// The pattern of this cache's keys, such as `user:{id}`.
  std::string key{};
  /// The name of a source. An app's loader that names none gets one of its own, with the defaults.
  std::string source{};
  /// Reads the rows of this table whose columns equal the placeholders of the same names.
  std::string table{};
  /// The table's columns to return. All, if empty.
  std::vector<std::string> columns{};
  /// In place of `table`: a SELECT in which `:name` stands for a placeholder.
  std::string query{};
  Rows rows = Rows::one;
  Duration ttl = std::chrono::minutes(10);
  /// How long a key is remembered as absent; at most `ttl`. Zero does not remember.
  Duration absent_ttl = std::chrono::seconds(30);
  /// Each lifetime is shortened by a random share up to this, so entries do not expire together.
  double jitter = 0.1;
  /// How long after a commit to a followed source a read may still return the older value.
  Duration max_staleness = std::chrono::seconds(1);
  /// A quota in bytes, out of the node's `memory`.
  std::optional<std::size_t> memory{};
  /// The tables that the values come from, as `table` or `other_source.table`.
  std::multimap<std::string, Dependency> depends_on{};
  /// What follows the url of an HTTP source, such as `/users/{id}`.
  std::string path{};
  /// If shorter than `ttl`, how long a node keeps its own copy of an entry of the shared tier.
  std::optional<Duration> local_ttl{};
  /// Each read first makes sure that it has every invalidation that any node has acknowledged.
  bool strict = false;
  /// Such as `team:{team_id}`, where a name is a placeholder or a member of the value's JSON.
  std::vector<std::string> tags{};
  /// Entries of the shared tier are used only by nodes that have the same.
  std::string version{};
  /// If not, its values stay out of the shared tier. Invalidations still reach every node.
  bool shared = true;

  /// Keeps a filter of the keys that exist, so that reads of others do not reach the source.
  bool bloom = false;
  /// A SELECT of the keys that exist, where there is no `table` to scan.
  std::string all_keys{};
  /// A read of an entry this old still hits, and has it reloaded in the background.
  std::optional<Duration> refresh_after{};
  /// Reloads the `warm` keys this often.
  std::optional<Duration> refresh_every{};
  /// A node drops an entry that has not been read there for this long.
  std::optional<Duration> idle_ttl{};
  TtlBy ttl_by{};
  /// For this long after a value has expired or lost its proof, it is served if its load fails, is
  /// shed, or takes longer than `soft_timeout`.
  std::optional<Duration> stale_if_error{};
  /// By default 100 ms.
  std::optional<Duration> soft_timeout{};
  /// Served when a load fails or is shed and there is no stale value. It is what the Codec decodes.
  std::optional<std::string> fallback{};
  Priority priority = Priority::normal;
  Warm warm{};
  /// When to warm again, such as before a sale.
  std::vector<std::chrono::system_clock::time_point> warm_at{};
  /// Repeats each of those, or without any warms at each multiple of it since 1970 in UTC.
  std::optional<Duration> warm_every{};
  /// Larger values are counted and listed.
  std::size_t warn_value_size = 10'000;
  /// Larger values are served and not kept.
  std::optional<std::size_t> max_value_size{};
  /// Compares 100 entries with the source this often.
  std::optional<Duration> audit_every{};
  /// Every read goes to the source, and the cache only measures what it would have answered.
  bool shadow = false;
};

/// Whether it is one that an app fills in Redis by itself, through a server.
inline bool has_no_source(const CacheOptions& cache) {
  return cache.source.empty() && cache.table.empty() && cache.query.empty() && cache.path.empty();
}

enum class ReadFrom : std::uint8_t { primary, replicas };

/// The store and the log that make nodes one group.
struct SharedOptions {
  bool operator==(const SharedOptions&) const = default;

  /// `redis://`, `rediss://`, `redis+sentinel://`, `redis+cluster://` or `memcached://`. Without it
  /// the node stands alone.
  std::string url{};
  /// Nodes with the same one form a group. In a file it is `namespace`.
  std::string name_space = "levee";
  /// The Redis that has the log. By default `url`; required with `memcached://`.
  std::string log{};
  ReadFrom read_from = ReadFrom::primary;
  /// The longest that a request to the store or the log takes.
  Duration timeout = std::chrono::milliseconds(250);
  /// The authorities that a server's certificate is checked against, in place of the system's.
  std::string ca_file{};
};

/// How well a source is being followed. The log and the shared tier go by the name `[shared]`.
struct SourceStatus {
  std::string name{};
  bool is_followed = false;
  /// Every commit older than this has been applied. Nothing before the feed has first caught up.
  std::optional<Duration> lag{};
  /// Why values are being reloaded each `max_staleness`. Empty when all is well.
  std::string trouble{};
};

struct NodeOptions {
  /// Bytes for the local tier over all caches, overhead included.
  std::size_t memory = 256'000'000;
  std::map<std::string, SourceOptions> sources{};
  /// Caches that read a table or a query.
  std::map<std::string, CacheOptions> caches{};
  /// Runs callbacks and resumes coroutines after a load. By default, threads of the node's own.
  Executor executor{};
  std::shared_ptr<const Clock> clock{};
  /// Called on the node's threads when a source's trouble begins, changes or ends.
  std::function<void(const SourceStatus&)> on_status{};
  SharedOptions shared{};
  /// A folder in which the node keeps its hottest keys, so that it restarts warm.
  std::string state_dir{};
  /// An `http://` or `https://` URL that is sent each alert.
  std::string webhook{};
  /// Called with each alert, in order, on a thread of the node's.
  std::function<void(const Alert&)> on_alert{};
  std::vector<HotRule> hot{};
  /// Called, in order and on a thread of the node's, when a key turns hot or stops being so. It
  /// must not destroy the node.
  std::function<void(const std::string& key, bool is_hot)> on_hot{};
};

}  // namespace levee
