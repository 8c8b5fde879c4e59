#include "engine/insight/node_state.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/guards/degrade.hpp"
#include "engine/insight/key_texts.hpp"
#include "engine/insight/vitals.hpp"
#include "engine/node_loader.hpp"
#include "text/json.hpp"
#include "text/names.hpp"

namespace levee::engine {
namespace {

using text::Json;

Json milliseconds_or_null(const std::optional<Duration>& span) {
  return span ? Json(std::max<Instant>(0, span->count())) : Json();
}

Json json_of(const Comparisons& found) {
  return {
      {"checked", found.checked}, {"mismatches", found.mismatches}, {"in_flight", found.in_flight}};
}

class StateWriter {
 public:
  StateWriter(Engine& engine, const NodeFacts& facts) : engine_(engine), facts_(facts) {}

  Json write() {
    Json caches = Json::array();
    for (const Cache* cache : engine_.caches()) caches.push_back(describe(*cache));
    Json sources = Json::array();
    for (const Source* source : engine_.sources()) sources.push_back(describe(*source));
    Json shared;
    if (!engine_.group().is_alone()) {
      const SourceStatus status = engine_.group_status();
      shared = {{"lag_ms", milliseconds_or_null(status.lag)}, {"trouble", status.trouble}};
      complain("shared", Level::error, "", "", "the shared tier: ", status.trouble);
    }
    return {{"format", Vitals::format},
            {"id", engine_.group().with_member([](const auto& member) { return member.id(); })},
            {"name", facts_.name},
            {"version", LEVEE_VERSION},
            {"uptime_ms", facts_.uptime.count()},
            {"period_ms", facts_.period.count()},
            {"memory", engine_.memory()},
            {"shared", std::move(shared)},
            {"sources", std::move(sources)},
            {"caches", std::move(caches)},
            {"problems", std::move(problems_)},
            {"big", big_values()},
            {"events", events()}};
  }

 private:
  /// Does nothing without a `trouble`. Nodes' problems of one `kind` and subject are the same one.
  void complain(const char* kind, Level level, const std::string& source, const std::string& cache,
                const std::string& lead, const std::string& trouble) {
    if (trouble.empty()) return;
    problems_.push_back({{"kind", kind},
                         {"level", to_string(level)},
                         {"source", source},
                         {"cache", cache},
                         {"text", lead + trouble}});
  }

  Json describe(const Source& source) {
    const SourceHealth health = source.health();
    const SourceStatus status = source.status();
    const std::string& name = source.name();
    complain("level", health.level, name, "",
             fmt::format("source '{}' is at level {}: ", name, to_string(health.level)),
             health.reason);
    if (is_a_mode(health.by_hand))
      complain("mode", Level::warning, name, "", fmt::format("source '{}' is set to ", name),
               fmt::format("{} by hand", to_string(health.by_hand)));
    complain("feed", Level::warning, name, "", fmt::format("source '{}': ", name), status.trouble);
    return {{"name", name},
            {"level", to_string(health.level)},
            {"reason", health.reason},
            {"by_hand", to_string(health.by_hand)},
            {"is_followed", status.is_followed},
            {"lag_ms", milliseconds_or_null(status.lag)},
            {"trouble", status.trouble},
            {"queries", std::llround(queries_[name])},
            {"running", health.running},
            {"concurrency", health.concurrency},
            {"waiting", health.waiting}};
  }

  Json describe(const Cache& cache) {
    const NodeLoader* const loader = cache.opened();
    const CacheHealth health = loader != nullptr ? loader->health() : CacheHealth();
    const std::string source = cache.is_aside ? "" : cache.source->name();
    const auto rate = facts_.rates.find(&cache);
    const auto counts = rate != facts_.rates.end() ? rate->second.counts : Pulse().counts;
    queries_[source] += counts[Pulse::queries];
    Json state{{"name", cache.name},
               {"key", cache.options.key},
               {"source", source},
               {"by_hand", to_string(health.by_hand)},
               {"can_warm", loader != nullptr && loader->can_warm()},
               {"can_audit", loader != nullptr && loader->binding().same_value != nullptr},
               {"entries", loader != nullptr ? loader->space().size() : 0},
               {"bytes", loader != nullptr ? loader->space().weight() : 0},
               {"reads", std::llround(counts[Pulse::reads])},
               {"hits", std::llround(counts[Pulse::local] + counts[Pulse::shared])},
               {"queries", std::llround(counts[Pulse::queries])},
               {"stopped", health.is_stopped ? 1 : 0},
               {"breakers_open", health.is_breaker_open ? 1 : 0}};
    const std::string lead = fmt::format("cache '{}'", cache.name);
    const auto trouble = [&](const char* kind, Level level, const std::string& joint,
                             const std::string& text) {
      complain(kind, level, source, cache.name, lead + joint, text);
    };
    if (health.by_hand != Degrade::off && health.by_hand != cache.source->health().by_hand)
      trouble("mode", Level::warning, " is set to ",
              fmt::format("{} by hand", to_string(health.by_hand)));
    if (health.is_breaker_open)
      trouble("breaker", Level::error, " is not loading: ", "its breaker is open");
    if (const auto& warming = health.warming) {
      state["warming"] = {{"is_running", warming->is_running},
                          {"keys", warming->keys},
                          {"done", warming->done},
                          {"failed", warming->failed}};
      trouble("warming", Level::notice, " is not warm: ", warming->trouble);
    }
    if (const auto& filter = health.filter) {
      state["filter"] = {
          {"is_complete", filter->is_complete}, {"keys", filter->keys}, {"bytes", filter->bytes}};
      trouble("filter", Level::warning, ": ", filter->trouble);
    }
    if (health.audit) {
      state["audit"] = json_of(health.audit->found);
      complain("audit", Level::warning, source, cache.name, "", health.audit->trouble);
    }
    if (health.shadow) {
      if (const std::uint64_t wrong = health.shadow->found.mismatches; wrong > 0)
        trouble("shadow", Level::notice, ", were it no shadow, would have served ",
                text::counted(wrong, "wrong value"));
      state["shadow"] = json_of(health.shadow->found);
      state["shadow"].update(
          {{"reads", loader->space().stats().misses}, {"hits", health.shadow->hits}});
    }
    for (const auto& [id, bytes] : health.big_values) big_.emplace_back(bytes, &cache, id);
    return state;
  }

  Json big_values() {
    constexpr std::size_t most = 20;
    std::ranges::sort(big_, std::greater());
    big_.resize(std::min(big_.size(), most));
    Json list = Json::array();
    for (const auto& [bytes, cache, id] : big_)
      list.push_back({{"key", text_of(*cache, id).substr(0, 1000)}, {"bytes", bytes}});
    return list;
  }

  [[nodiscard]] Json events() const {
    Json list = Json::array();
    for (const auto& [serial, time, level, text] :
         engine_.alerts().journal().latest(facts_.events)) {
      list.push_back({{"serial", serial},
                      {"time", (time + facts_.log_clock_ahead).count()},
                      {"level", to_string(level)},
                      {"text", text}});
    }
    return list;
  }

  Engine& engine_;
  const NodeFacts& facts_;
  Json problems_ = Json::array();
  std::map<std::string, double> queries_;
  std::vector<std::tuple<std::size_t, const Cache*, std::string>> big_;
};

}  // namespace

std::string node_state(Engine& engine, const NodeFacts& facts) {
  return text::dump(StateWriter(engine, facts).write());
}

}  // namespace levee::engine
