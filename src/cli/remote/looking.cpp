#include <algorithm>
#include <ctime>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "cli/failure.hpp"
#include "cli/remote/commands.hpp"
#include "cli/remote/tables.hpp"
#include "source/http/address.hpp"
#include "text/names.hpp"

namespace levee::cli {
namespace {

/// Nothing for an empty list.
template <class MakeRow>
void print_list(const Json& list, const Row& headings, MakeRow make_row,
                std::size_t most = SIZE_MAX) {
  std::vector<Row> rows;
  for (const Json& item : list) {
    if (rows.size() < most) rows.push_back(make_row(item));
  }
  if (rows.empty()) return;
  print_line("");
  print_table(headings, rows);
}

std::string notes_on(const Json& cache) {
  std::vector<std::string> notes;
  if (as_text(cache["source"]).empty()) notes.emplace_back("filled by the app");
  if (cache["by_hand"] != "off") notes.push_back(as_text(cache["by_hand"]) + " by hand");
  if (cache["breakers_open"] != 0) notes.emplace_back("breaker open");
  if (cache["stopped"] != 0) notes.emplace_back("not loading");
  if (const Json& warming = cache["warming"]; !warming.is_null() && warming["is_running"] == true)
    notes.push_back(
        fmt::format("warming: {} of {}", as_count(warming["done"]), as_count(warming["keys"])));
  if (const Json& shadow = cache["shadow"]; !shadow.is_null()) {
    notes.push_back(fmt::format(
        "shadow: {} would hit, mismatches: {}",
        as_percent(shadow["hits"].get<double>() / std::max(1.0, shadow["reads"].get<double>())),
        as_count(shadow["mismatches"])));
  }
  return fmt::to_string(fmt::join(notes, "; "));
}

void print_status(const Json& group) {
  const Json& flow = group["flow"];

  print_line(fmt::format("{}: {}, {} reads/s, hit ratio {}, {} queries/s", as_text(group["level"]),
                         text::counted(group["nodes"].size(), "node"), as_count(flow["reads"]),
                         as_percent(flow["hit_ratio"]), as_count(flow["queries"])));
  print_list(group["problems"], {"LEVEL", "ON", "PROBLEM"}, [](const Json& problem) {
    const Json& where = problem["nodes"];
    return Row{as_text(problem["level"]),
               where.size() == 1 ? as_text(where[0]) : fmt::format("{} nodes", where.size()),
               as_text(problem["text"])};
  });
  print_list(group["nodes"], {"NODE", "LEVEL", ">READS/S", ">HITS", ">MEMORY", ">LAG", ">UP"},
             [](const Json& node) {
               return Row{as_text(node["name"]),
                          node["is_silent"] == true ? "silent" : as_text(node["level"]),
                          as_count(node["reads"]),
                          as_percent(node["hit_ratio"]),
                          as_size(node["bytes"]) + " of " + as_size(node["memory"]),
                          as_span(node["lag_ms"]),
                          as_span(node["uptime_ms"])};
             });
  print_list(group["sources"],
             {"SOURCE", "LEVEL", "BY HAND", ">QUERIES/S", ">RUNNING", ">WAITING", ">FEED LAG"},
             [](const Json& source) {
               return Row{as_text(source["name"]),
                          as_text(source["level"]),
                          as_text(source["by_hand"]),
                          as_count(source["queries"]),
                          as_count(source["running"]) + " of " + as_count(source["concurrency"]),
                          as_count(source["waiting"]),
                          as_span(source["lag_ms"])};
             });
  print_list(group["caches"],
             {"CACHE", ">READS/S", ">HITS", ">QUERIES/S", ">ENTRIES", ">MEMORY", ""},
             [](const Json& cache) {
               return Row{as_text(cache["name"]),
                          as_count(cache["reads"]),
                          as_percent(cache["hit_ratio"]),
                          as_count(cache["queries"]),
                          as_count(cache["entries"]),
                          as_size(cache["bytes"]),
                          notes_on(cache)};
             });
  constexpr std::size_t events = 5;
  print_list(
      group["events"], {"TIME", "ON", "EVENT"},
      [](const Json& event) {
        const std::time_t time = event["time"].get<std::time_t>() / 1000;
        std::tm local{};
        localtime_r(&time, &local);
        return Row{fmt::format("{:%F %T}", local), as_text(event["node"]), as_text(event["text"])};
      },
      events);
}

std::string holding_in(const Json& tier) {
  if (!tier.contains("age_ms")) return as_text(tier["state"]);
  return fmt::format("{}, {} old, expires in {}, {}", as_text(tier["state"]),
                     as_span(tier["age_ms"]), as_span(tier["expires_in_ms"]),
                     as_size(tier["bytes"]));
}

void print_explanation(Json facts) {
  print_line(as_text(facts["summary"]));
  if (facts["cache"].is_null()) return;
  std::vector<Row> rows{
      {"cache", fmt::format("{} {}", as_text(facts["cache"]), as_text(facts["pattern"]))}};
  if (!as_text(facts["source"]).empty())
    rows.insert(rows.end(),
                {{"source", as_text(facts["source"])}, {"ttl", as_span(facts["ttl_ms"])}});
  for (const char* tier : {"local", "shared"}) {
    if (!facts[tier].is_null()) rows.push_back({tier, holding_in(facts[tier])});
  }
  if (!facts["filter"].is_null()) rows.push_back({"filter", as_text(facts["filter"])});
  for (const std::string flag : {"loading", "hot", "fenced"}) {
    if (facts["is_" + flag] == true) rows.push_back({flag, "yes"});
  }
  const Json& last = facts["invalidated"];
  rows.push_back({"invalidated", last.is_null() ? "not on record"
                                                : fmt::format("{} ago: {}", as_span(last["ago_ms"]),
                                                              as_text(last["text"]))});
  if (facts.contains("value")) rows.push_back({"value", as_text(facts["value"])});
  print_line("");
  print_table({}, rows);
}

void print_audits(const Json& audits) {
  std::vector<Row> rows;
  for (const Json& each : audits) {
    const double checked = each["checked"];
    rows.push_back({as_text(each["cache"]), as_count(each["checked"]), as_count(each["mismatches"]),
                    checked == 0
                        ? "-"
                        : fmt::format("{:.3g}%", 100 * each["mismatches"].get<double>() / checked),
                    as_count(each["in_flight"]),
                    each["total"] == 0 && as_text(each["trouble"]).empty()
                        ? "this node holds none of its entries"
                        : as_text(each["trouble"])});
  }
  print_table({"CACHE", ">CHECKED", ">MISMATCHES", ">RATE", ">IN FLIGHT", ""}, rows);
  for (const Json& each : audits)
    print_list(each["keys"], {"DIFFERS FROM THE SOURCE"},
               [](const Json& key) { return Row{as_text(key)}; });
}

}  // namespace

void status(Remote& remote) {
  const Json group = remote.get("status");
  remote.show(group, [&] { print_status(group); });
  if (group.at("level") != "healthy" && group["level"] != "notice") throw Failure(found_trouble);
}

void top(Remote& remote, bool by_bytes, std::size_t count) {
  Json hot = remote.get("hot");
  Json& keys = hot.at(by_bytes ? "by_bytes" : "by_reads");
  while (keys.size() > count) keys.erase(keys.size() - 1);
  std::vector<Row> rows;
  for (Json& key : keys) {
    key["is_hot"] = std::ranges::count(hot["hot"], key["key"]) > 0;
    rows.push_back({as_count(key["reads"]), as_size(key["bytes"]),
                    key["is_hot"] == true ? "hot" : "", as_text(key["key"])});
  }
  remote.show({{"keys", keys}}, [&] {
    rows.empty() ? print_line("no key has been read lately")
                 : print_table({">READS/S", ">BYTES/S", "", "KEY"}, rows);
  });
}

void explain(Remote& remote, const std::string& key, bool shows_value) {
  const Json facts =
      remote.get(fmt::format("explain?value={:d}&key={}", shows_value, source::http::escaped(key)));
  remote.show(facts, [&] { print_explanation(facts); });
}

void list_hot(Remote& remote) {
  Json hot = remote.get("hot");
  remote.show(hot, [&] {
    print_line(fmt::format("hot keys: {}; rules: {}", hot["hot"].size(), hot["rules"].size()));
    print_list(hot["hot"], {"HOT KEY"}, [](const Json& key) { return Row{as_text(key)}; });
    print_list(hot["rules"], {"RULE", ">THRESHOLD", ">WINDOW", ">HOLD"}, [](const Json& rule) {
      const std::string kind = rule.contains("key") ? "key" : "prefix";
      return Row{kind + ' ' + as_text(rule[kind]), as_count(rule["threshold"]),
                 as_span(rule["window_ms"]), as_span(rule["hold_ms"])};
    });
    print_list(hot["big"], {">SIZE", "BIG VALUE"}, [](const Json& value) {
      return Row{as_size(value["bytes"]), as_text(value["key"])};
    });
  });
}

void audit(Remote& remote, std::vector<std::string> caches, std::size_t sample) {
  for (const Json all = caches.empty() ? remote.get("status")["caches"] : Json();
       const Json& cache : all) {
    if (cache["can_audit"] == true) caches.push_back(cache["name"]);
  }
  if (caches.empty()) throw Failure(failure, "the node has no cache that can be audited");
  Json audits = Json::array();
  ExitCode code = success;
  for (const std::string& cache : caches) {
    Json job = remote.run_job("audit", {{"cache", cache}, {"sample", sample}}, "auditing " + cache);
    code = std::max(code, job.at("mismatches") != 0          ? found_trouble
                          : !as_text(job["trouble"]).empty() ? failure
                                                             : success);
    job["cache"] = cache;
    audits.push_back(std::move(job));
  }
  remote.show({{"audits", audits}}, [&] { print_audits(audits); });
  if (code != success) throw Failure(code);
}

}  // namespace levee::cli
