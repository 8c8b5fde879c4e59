#include "admin/metrics.hpp"

#include <iterator>
#include <map>

#include <fmt/format.h>

#include "engine/insight/vitals.hpp"
#include "engine/node_loader.hpp"

namespace levee::admin {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value)
    text += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return text + '"';
}

double seconds_of(Duration span) { return std::chrono::duration<double>(span).count(); }

/// Gathers each metric's samples, in whatever order they come.
class Exposition {
 public:
  /// A name that ends in `_total` is a counter's.
  void add(std::string_view name, std::string_view help, const std::string& labels, auto value) {
    std::string& lines = family(name, help, name.ends_with("_total") ? "counter" : "gauge");
    fmt::format_to(std::back_inserter(lines), "levee_{}{} {}\n", name,
                   labels.empty() ? "" : '{' + labels + '}', +value);
  }

  void add_times(std::string_view name, std::string_view help, const std::string& labels,
                 const local::Histogram& histogram) {
    constexpr auto& bounds = local::Histogram::bounds;
    const auto out = std::back_inserter(family(name, help, "histogram"));
    std::uint64_t total = 0;
    for (std::size_t i = 0; const std::uint64_t count : histogram.counts()) {
      fmt::format_to(out, "levee_{}_bucket{{{},le=\"{}\"}} {}\n", name, labels,
                     i < bounds.size() ? fmt::to_string(bounds[i]) : "+Inf", total += count);
      ++i;
    }
    fmt::format_to(out, "levee_{0}_sum{{{1}}} {2}\nlevee_{0}_count{{{1}}} {3}\n", name, labels,
                   histogram.seconds(), total);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, lines] : families_) all += lines;
    return all;
  }

 private:
  std::string& family(std::string_view name, std::string_view help, std::string_view type) {
    std::string& lines = families_[name];
    if (lines.empty())
      lines = fmt::format("# HELP levee_{0} {1}\n# TYPE levee_{0} {2}\n", name, help, type);
    return lines;
  }

  std::map<std::string_view, std::string> families_;
};

void add_reads(Exposition& out, const std::string& cache, const engine::NodeLoader& loader) {
  const Stats stats = loader.space().stats();
  out.add("reads_total", "Keys read.", cache, stats.hits + stats.misses);
  out.add("local_hits_total", "Reads answered from this node's memory.", cache, stats.hits);
  out.add("shared_hits_total", "Loads answered by the shared tier.", cache, stats.shared_hits);
  out.add("filtered_reads_total", "Reads that the filter kept from the source.", cache,
          stats.filtered_reads);
  out.add("merged_reads_total", "Reads that waited for another's load.", cache,
          loader.merged_reads());
  out.add("stale_reads_total", "Reads that got a stale value.", cache, stats.stale_reads);
  out.add("fallback_reads_total", "Reads that got the fallback.", cache, stats.fallback_reads);
  out.add("queries_total", "Calls to the source.", cache, stats.loads);
  out.add("loaded_keys_total", "Keys that the source was asked for.", cache,
          loader.most_loaded_keys());
  out.add("failed_keys_total", "Keys whose load failed.", cache, stats.failed_keys);
  out.add("shed_keys_total", "Keys that were not loaded, to spare the source.", cache,
          stats.shed_keys);
  out.add("evictions_total", "Entries removed to make room.", cache, stats.evictions);
  out.add("expirations_total", "Entries removed at the end of their life.", cache,
          stats.expirations);
  out.add("big_values_total", "Values that came in over warn_value_size.", cache, stats.big_values);
  out.add("foreign_entries_total", "Entries of the shared tier that could not be read.", cache,
          stats.foreign_entries);
  out.add("entries", "Entries in memory.", cache, loader.space().size());
  out.add("entries_bytes", "The memory that they take.", cache, loader.space().weight());
}

void add_health(Exposition& out, const std::string& cache, const CacheHealth& health) {
  out.add("cache_stopped", "Whether a level or an order keeps the cache from loading.", cache,
          health.is_stopped);
  out.add("cache_degraded", "Whether the cache has a mode that was set by hand.", cache,
          health.by_hand != Degrade::off);
  out.add("breaker_open", "Whether the cache's breaker is open.", cache, health.is_breaker_open);
  if (health.filter)
    out.add("filter_complete", "Whether the filter is in use.", cache, health.filter->is_complete);
  if (health.warming)
    out.add("warming_failed", "Whether the last warm-up had trouble.", cache,
            !health.warming->trouble.empty());
  // From the start, or Prometheus would not see the first audit as an increase.
  const Comparisons audited = health.audit.value_or(AuditStatus()).found;
  out.add("audit_checked_total", "Entries that audits have compared with the source.", cache,
          audited.checked);
  out.add("audit_mismatches_total", "Those that differed, and were not invalidated in time.", cache,
          audited.mismatches);
  out.add("audit_in_flight_total", "Those that differed, and were invalidated in time.", cache,
          audited.in_flight);
  if (const auto& shadow = health.shadow) {
    out.add("shadow_hits_total", "Reads that a cache would have answered.", cache, shadow->hits);
    out.add("shadow_checked_total", "Those that were compared with the source's answer.", cache,
            shadow->found.checked);
    out.add("shadow_mismatches_total", "Those that differed, and were not invalidated in time.",
            cache, shadow->found.mismatches);
    out.add("shadow_in_flight_total", "Those that differed, and were invalidated in time.", cache,
            shadow->found.in_flight);
  }
}

void add_source(Exposition& out, const engine::Source& source) {
  const std::string name = label("source", source.name());
  const SourceHealth health = source.health();
  const SourceStatus status = source.status();
  out.add("source_level", "0 healthy, 1 notice, 2 warning, 3 error, 4 critical.", name,
          static_cast<int>(health.level));
  out.add("source_concurrency", "Calls that may run at once.", name, health.concurrency);
  out.add("source_running", "Calls that are running.", name, health.running);
  out.add("source_waiting", "Keys that wait for their turn.", name, health.waiting);
  out.add_times("query_duration_seconds", "How long calls to the source take.", name,
                source.dispatcher().calls());
  out.add_times("miss_duration_seconds", "How long readers wait after a local miss.", name,
                source.guards().waits);
  if (status.is_followed)
    out.add("feed_up", "Whether the source is being followed in time.", name,
            status.trouble.empty());
  if (status.lag)
    out.add("feed_lag_seconds", "Every commit older than this has been applied.", name,
            seconds_of(*status.lag));
}

void add_node(Exposition& out, engine::Engine& engine) {
  out.add("build_info", "Always 1.", label("version", LEVEE_VERSION), 1);
  out.add("memory_limit_bytes", "The memory setting.", "", engine.memory());
  out.add("hot_keys", "Keys that are hot.", "", engine.detector().list().size());
  const auto [members, fences] = engine.group().with_member(
      [](const auto& member) { return std::pair(member.members(), member.fences().size()); });
  out.add("open_fences", "Fences that are open.", "", fences);
  if (!engine.group().is_alone()) {
    const SourceStatus status = engine.group_status();
    out.add("group_nodes", "Nodes in the group.", "", members);
    out.add("shared_up", "Whether the log and the shared tier work.", "", status.trouble.empty());
    if (status.lag)
      out.add("log_lag_seconds", "Every invalidation older than this has been applied.", "",
              seconds_of(*status.lag));
  }
  if (const std::optional<engine::Front> front = engine.vitals().front()) {
    out.add("connections", "Clients that are connected.", "", front->connections);
    out.add("refused_connections_total", "Clients past max_connections.", "",
            front->refused_connections);
    out.add("commands_total", "Commands run.", "", front->commands);
    out.add("passed_commands_total", "Commands that were for Redis.", "", front->passed);
    out.add("copy_hits_total", "Reads of Redis' keys that a copy answered.", "", front->copied);
  }
}

}  // namespace

std::string metrics_of(engine::Engine& engine) {
  Exposition out;
  add_node(out, engine);
  for (const engine::Source* source : engine.sources()) add_source(out, *source);
  for (const engine::Cache* cache : engine.caches()) {
    const engine::NodeLoader* const loader = cache->opened();
    if (loader == nullptr) continue;
    const std::string labels =
        label("cache", cache->name) + ',' + label("source", cache->source->name());
    add_reads(out, labels, *loader);
    add_health(out, labels, loader->health());
  }
  return out.text();
}

}  // namespace levee::admin
