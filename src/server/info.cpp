#include "server/info.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "engine/group/group.hpp"
#include "engine/hot/detector.hpp"
#include "relay/relay.hpp"
#include "server/rights.hpp"
#include "text/names.hpp"

namespace levee::server {
namespace {

/// Sums over all caches.
struct Totals {
  explicit Totals(const engine::Keyspace& keyspace) {
    for (const engine::TextCache& cache : keyspace.caches()) {
      stats += cache.space->stats();
      entries += cache.space->size();
      bytes += cache.space->weight();
    }
  }

  Stats stats;
  std::size_t entries = 0;
  std::size_t bytes = 0;
};

/// Percent-encodes what would break a `field:value` line.
std::string as_field(std::string_view name) {
  std::string field;
  for (const char c : name) {
    const bool is_plain = c > ' ' && c <= '~' && c != ':' && c != '%';
    field += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return field;
}

/// The text of INFO, with the sections that were asked for.
class Report {
 public:
  explicit Report(std::span<const std::string_view> wanted) : wanted_(wanted) {}

  void section(std::string_view title) {
    const std::string name = text::lower(title);
    is_shown_ = wanted_.empty() || std::ranges::any_of(wanted_, [&](std::string_view word) {
                  return is_word(word, name) || is_word(word, "all") || is_word(word, "default") ||
                         is_word(word, "everything");
                });
    if (is_shown_) text_ += fmt::format("{}# {}\r\n", text_.empty() ? "" : "\r\n", title);
  }

  void field(std::string_view name, const auto& value) {
    if (is_shown_) text_ += fmt::format("{}:{}\r\n", name, value);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::span<const std::string_view> wanted_;
  bool is_shown_ = false;
  std::string text_;
};

void report_as_redis(Report& report, const Context& context, const Totals& totals) {
  using std::chrono::seconds;
  report.section("Server");
  report.field("redis_version", redis_version(context));
  report.field("levee_version", LEVEE_VERSION);
  report.field("redis_mode", redis_mode(context));
  report.field("arch_bits", 8 * sizeof(void*));
  report.field("process_id", getpid());
  report.field(
      "uptime_in_seconds",
      std::chrono::floor<seconds>(std::chrono::steady_clock::now() - context.started).count());
  report.section("Clients");
  report.field("connected_clients", context.connections.load());
  report.field("blocked_clients", 0);  // those that wait do so in Redis
  report.field("maxclients", context.settings->options.max_connections);
  report.section("Memory");
  report.field("used_memory", totals.bytes);
  report.field("maxmemory", context.keyspace.memory());
  report.field("mem_clients_normal", context.buffered_bytes.load());
  report.section("Persistence");
  report.field("loading", 0);
  report.section("Stats");
  report.field("total_connections_received", context.connections_accepted.load());
  report.field("total_commands_processed", context.total(&Counts::all));
  report.field("connections_cut", context.connections_cut.load());
  report.field("rejected_connections", context.connections_refused.load());
  report.field("keyspace_hits", totals.stats.hits);
  report.field("keyspace_misses", totals.stats.misses);
  report.field("evicted_keys", totals.stats.evictions);
  report.field("expired_keys", totals.stats.expirations);
  report.section("Replication");
  report.field("role", "master");
  report.field("connected_slaves", 0);
  report.section("Cluster");
  report.field("cluster_enabled", redis_mode(context) == "cluster" ? 1 : 0);
  report.section("Keyspace");
  report.field("db0", fmt::format("keys={0},expires={0}", totals.entries));
}

void report_as_levee(Report& report, const engine::Keyspace& keyspace, const Totals& totals) {
  report.section("Levee");
  report.field("local_hits", totals.stats.hits);
  report.field("local_misses", totals.stats.misses);
  report.field("local_entries", totals.entries);
  report.field("shared_hits", totals.stats.shared_hits);
  report.field("shared_foreign_entries", totals.stats.foreign_entries);
  const auto [members, fences] = keyspace.group().with_member([](const coherence::Member& member) {
    return std::pair(member.members(), member.fences().size());
  });
  report.field("group_nodes", std::max<std::size_t>(members, 1));
  report.field("open_fences", fences);
  report.field("hot_keys", keyspace.engine().detector().list().size());
  report.field("source_queries", totals.stats.loads);
  report.field("source_keys", totals.stats.loaded_keys);
  report.field("source_failed_keys", totals.stats.failed_keys);
  report.field("stale_reads", totals.stats.stale_reads);
  report.field("fallback_reads", totals.stats.fallback_reads);
  report.field("filtered_reads", totals.stats.filtered_reads);
  report.field("shed_keys", totals.stats.shed_keys);
  report.field("big_values", totals.stats.big_values);
  report.field("oversized_values", totals.stats.oversized_values);
}

void report_sources(Report& report, const engine::Engine& engine) {
  report.section("Sources");
  for (const auto& [name, is_followed, lag, trouble] : engine.status()) {
    const std::string prefix = name == "[shared]" ? "shared" : "source_" + as_field(name);
    report.field(prefix + "_status",
                 fmt::format("followed={:d},ok={:d},lag_ms={}", is_followed, trouble.empty(),
                             lag.value_or(Duration(-1)).count()));
    if (!trouble.empty()) report.field(prefix + "_trouble", text::on_one_line(trouble));
  }
  for (const SourceHealth& source : engine.health()) {
    const std::string prefix = "source_" + as_field(source.name);
    report.field(prefix + "_health",
                 fmt::format("level={},by_hand={},concurrency={},running={},waiting={}",
                             to_string(source.level), to_string(source.by_hand), source.concurrency,
                             source.running, source.waiting));
    if (!source.reason.empty()) report.field(prefix + "_reason", text::on_one_line(source.reason));
  }
}

void report_caches(Report& report, const engine::Keyspace& keyspace) {
  report.section("Caches");
  for (const engine::TextCache& cache : keyspace.caches()) {
    const std::string name = as_field(cache.name);
    const Stats stats = cache.space->stats();
    const CacheHealth health = cache.loader->health();
    report.field("cache_" + name,
                 fmt::format("entries={},bytes={},hits={},misses={},queries={},keys={},evictions={}"
                             ",by_hand={},stopped={:d},breaker_open={:d}",
                             cache.space->size(), cache.space->weight(), stats.hits, stats.misses,
                             stats.loads, stats.loaded_keys, stats.evictions,
                             to_string(health.by_hand), health.is_stopped, health.is_breaker_open));
    const auto add = [&](const char* kind, const std::string& figures, const std::string& trouble) {
      report.field(kind + name, figures);
      if (!trouble.empty()) report.field(kind + name + "_trouble", text::on_one_line(trouble));
    };
    if (const auto& filter = health.filter) {
      add("filter_",
          fmt::format("complete={:d},keys={},bytes={}", filter->is_complete, filter->keys,
                      filter->bytes),
          filter->trouble);
    }
    if (const auto& warming = health.warming) {
      add("warm_",
          fmt::format("running={:d},keys={},done={},failed={},since_success_ms={}",
                      warming->is_running, warming->keys, warming->done, warming->failed,
                      warming->since_success.value_or(Duration(-1)).count()),
          warming->trouble);
    }
  }
}

}  // namespace

std::string_view redis_mode(const Context& context) {
  return context.relay && context.relay->site.is_cluster() ? "cluster" : "standalone";
}

void run_info(const Call& call) {
  const Totals totals(call.context.keyspace);
  Report report(call.arguments.subspan(1));
  report_as_redis(report, call.context, totals);
  report_as_levee(report, call.context.keyspace, totals);
  if (call.context.relay) report.field("copy_hits", call.context.relay->copies.hits());
  if (call.client.user == nullptr || may(*call.client.user, config::Right::admin, "")) {
    report_sources(report, call.context.keyspace.engine());
    report_caches(report, call.context.keyspace);
  }
  call.reply().document(report.text());
}

void run_config(const Call& call) {
  if (!is_word(call.arguments[1], "get") || call.arguments.size() < 3) {
    call.reply().error(
        "ERR unknown subcommand or wrong number of arguments. CONFIG has only GET; "
        "settings are in levee.toml.");
    return;
  }
  // Those that clients and tools ask for when they connect.
  std::vector<std::pair<const char*, std::string>> settings{
      {"save", ""},
      {"appendonly", "no"},
      {"databases", "1"},
      {"maxclients", fmt::to_string(call.context.settings->options.max_connections)},
      {"maxmemory", fmt::to_string(call.context.keyspace.memory())}};
  std::erase_if(settings, [&](const auto& setting) {
    return std::ranges::none_of(call.arguments.subspan(2), [&](std::string_view pattern) {
      return fnmatch(std::string(excerpt(pattern)).c_str(), setting.first, FNM_CASEFOLD) == 0;
    });
  });
  resp::Writer out = call.reply();
  out.map(settings.size());
  for (const auto& [name, value] : settings) {
    out.bulk(name);
    out.bulk(value);
  }
}

}  // namespace levee::server
