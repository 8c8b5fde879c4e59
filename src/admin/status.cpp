#include "admin/status.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "engine/guards/degrade.hpp"

namespace levee::admin {
namespace {

using Names = std::initializer_list<const char*>;

Level level_in(const Json& holder) {
  const std::optional<Degrade> level = engine::degrade_named(holder.at("level").get<std::string>());
  return level && !engine::is_a_mode(*level) ? static_cast<Level>(*level) : Level::healthy;
}

std::string text_in(const Json& holder, const char* name) {
  return holder.at(name).get<std::string>();
}

void add_up(Json& sum, const Json& part, Names names) {
  for (const char* name : names)
    sum[name] = sum.value(name, std::int64_t{0}) + count_in(part.at(name));
}

void take_any(Json& sum, const Json& part, Names names) {
  for (const char* name : names) sum[name] = part.at(name).get<bool>() || sum.value(name, false);
}

/// The first that is neither empty nor `off`.
void take_first(Json& sum, const Json& part, Names names) {
  for (const char* name : names) {
    const std::string text = text_in(part, name);
    if (const std::string held = sum.value(name, ""); held.empty() || held == "off")
      sum[name] = text;
  }
}

void take_worst_lag(Json& sum, const Json& part) {
  Json& lag = sum["lag_ms"];
  if (!part.at("lag_ms").is_null())
    lag = std::max(count_in(part["lag_ms"]), lag.is_null() ? 0 : count_in(lag));
}

void set_hit_ratio(Json& sum) {
  const double reads = sum.value("reads", 0.0);
  sum["hit_ratio"] = reads == 0 ? Json() : Json(std::min(1.0, sum.value("hits", 0.0) / reads));
  sum.erase("hits");
}

void add_source(Json& sum, const Json& source) {
  if (!sum.contains("level") || level_in(source) > level_in(sum))
    sum.update({{"level", to_string(level_in(source))}, {"reason", text_in(source, "reason")}});
  take_first(sum, source, {"name", "by_hand", "trouble"});
  take_any(sum, source, {"is_followed"});
  take_worst_lag(sum, source);
  add_up(sum, source, {"queries", "running", "concurrency", "waiting"});
}

void add_cache(Json& sum, const Json& cache) {
  take_first(sum, cache, {"name", "key", "source", "by_hand"});
  add_up(sum, cache, {"entries", "bytes", "reads", "hits", "queries", "stopped", "breakers_open"});
  const auto add_part = [&](const char* name, Names counts, Names flags = {}) {
    Json& part = sum[name];
    if (!cache.contains(name)) return;
    if (part.is_null()) part = Json::object();
    add_up(part, cache[name], counts);
    take_any(part, cache[name], flags);
  };
  add_part("warming", {"keys", "done", "failed"}, {"is_running"});
  add_part("audit", {"checked", "mismatches", "in_flight"});
  add_part("shadow", {"reads", "hits", "checked", "mismatches", "in_flight"});
  // Each node has the same keys in its own.
  Json& filter = sum["filter"];
  if (cache.contains("filter") &&
      (filter.is_null() || !cache["filter"].at("is_complete").get<bool>())) {
    filter = Json::object();
    add_part("filter", {"keys", "bytes"}, {"is_complete"});
  }
}

class Merger {
 public:
  void add(const NodeState& node) {
    const Json& state = node.state;
    const std::string name = text_in(state, "name");
    Json row{{"name", name},
             {"version", text_in(state, "version")},
             {"is_self", node.is_self},
             {"is_silent", node.is_silent},
             {"lag_ms", nullptr},
             {"entries", 0},
             {"bytes", 0},
             {"reads", 0}};
    add_up(row, state, {"uptime_ms", "memory"});
    for (const Json& event : state.at("events"))
      events_.emplace(count_in(event.at("time")), count_in(event.at("serial")),
                      text_in(event, "text"), level_in(event), name);
    row["level"] = to_string(node.is_silent ? note_silence(name) : add_figures(node, row));
    set_hit_ratio(row);
    nodes_.push_back(std::move(row));
  }

  Json result(Duration log_clock_ahead) {
    Json status{{"nodes", nodes_}, {"shared", shared_}, {"events", events(log_clock_ahead)}};
    for (const char* list : {"problems", "sources", "caches", "big"}) status[list] = Json::array();
    for (auto level = static_cast<int>(Level::critical); level > 0; --level) {
      for (const auto& [subject, problem] : problems_) {
        if (level_in(problem) == static_cast<Level>(level)) status["problems"].push_back(problem);
      }
    }
    status["level"] = status["problems"].empty() ? Json("healthy") : status["problems"][0]["level"];
    for (const auto& [name, source] : sources_) status["sources"].push_back(source);
    for (auto& [name, cache] : caches_) {
      set_hit_ratio(cache);
      status["caches"].push_back(cache);
    }
    std::multimap<std::int64_t, std::string, std::greater<>> by_size;
    for (const auto& [key, bytes] : big_) by_size.emplace(bytes, key);
    for (const auto& [bytes, key] : by_size) {
      if (status["big"].size() < most_listed)
        status["big"].push_back({{"key", key}, {"bytes", bytes}});
    }
    return status;
  }

 private:
  static constexpr std::size_t most_listed = 100;

  /// Returns the node's level.
  Level add_figures(const NodeState& node, Json& row) {
    const Json& state = node.state;
    if (const Json& shared = state.at("shared"); !shared.is_null()) {
      if (shared_.is_null()) shared_ = Json::object();
      take_first(shared_, shared, {"trouble"});
      take_worst_lag(shared_, shared);
      take_worst_lag(row, shared);
    }
    for (const Json& source : state.at("sources")) {
      add_source(sources_.try_emplace(text_in(source, "name"), Json::object()).first->second,
                 source);
      take_worst_lag(row, source);
    }
    for (const Json& cache : state.at("caches")) {
      Json& sum =
          caches_
              .try_emplace(text_in(cache, "name"), Json{{"can_warm", false}, {"can_audit", false}})
              .first->second;
      // These are done by the node that is asked.
      if (node.is_self) take_any(sum, cache, {"can_warm", "can_audit"});
      add_cache(sum, cache);
      add_up(row, cache, {"entries", "bytes", "reads", "hits"});
    }
    for (const Json& value : state.at("big"))
      big_[text_in(value, "key")] = count_in(value.at("bytes"));
    Level level = Level::healthy;
    for (const Json& problem : state.at("problems")) {
      add_problem(problem, row["name"]);
      level = std::max(level, level_in(problem));
    }
    return level;
  }

  Level note_silence(const std::string& name) {
    add_problem({{"kind", "silence"},
                 {"level", "warning"},
                 {"source", ""},
                 {"cache", ""},
                 {"text", "a node has stopped reporting: it has died, or cannot reach Redis"}},
                name);
    return Level::warning;
  }

  void add_problem(const Json& problem, const Json& node) {
    const std::string source = text_in(problem, "source");
    const std::string cache = text_in(problem, "cache");
    Json& known = problems_[{cache, source, text_in(problem, "kind")}];
    if (known.is_null() || level_in(problem) > level_in(known)) {
      known.update({{"level", to_string(level_in(problem))},
                    {"text", text_in(problem, "text")},
                    {"source", source},
                    {"cache", cache},
                    {"kind", text_in(problem, "kind")}});
    }
    known["nodes"].push_back(node);
  }

  /// What several nodes say at about one time is one event.
  [[nodiscard]] Json events(Duration log_clock_ahead) const {
    constexpr std::int64_t about_ms = 3000;
    struct Said {
      std::int64_t time;
      std::size_t place;
      std::set<std::string> nodes;
    };
    Json list = Json::array();
    std::map<std::string, Said> latest;
    for (const auto& [time, serial, text, level, node] : events_) {
      const auto same = latest.find(text);
      if (same != latest.end() && same->second.time - time < about_ms &&
          same->second.nodes.insert(node).second) {
        list[same->second.place]["node"] = fmt::format("{} nodes", same->second.nodes.size());
      } else if (list.size() < most_listed) {
        latest[text] = {time, list.size(), {node}};
        list.push_back({{"time", time - log_clock_ahead.count()},
                        {"level", to_string(level)},
                        {"text", text},
                        {"node", node}});
      }
    }
    return list;
  }

  Json nodes_ = Json::array();
  Json shared_;
  std::map<std::tuple<std::string, std::string, std::string>, Json> problems_;
  std::map<std::string, Json> sources_;
  std::map<std::string, Json> caches_;
  std::map<std::string, std::int64_t> big_;
  std::set<std::tuple<std::int64_t, std::int64_t, std::string, Level, std::string>, std::greater<>>
      events_;
};

}  // namespace

std::int64_t count_in(const Json& json) {
  constexpr std::int64_t most = std::int64_t{1} << 46U;
  if (!json.is_number_integer() || json.get<std::uint64_t>() > most)
    throw std::invalid_argument("not a count");
  return json.get<std::int64_t>();
}

Json merge(std::span<const NodeState> nodes, Duration log_clock_ahead) {
  Merger merger;
  std::set<std::string> live;
  for (const NodeState& node : nodes) {
    if (!node.is_silent) live.insert(text_in(node.state, "name"));
  }
  for (const NodeState& node : nodes) {
    // One that has been restarted has taken the place of its last run.
    if (!node.is_silent || !live.contains(text_in(node.state, "name"))) merger.add(node);
  }
  return merger.result(log_clock_ahead);
}

}  // namespace levee::admin
