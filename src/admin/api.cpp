#include "admin/api.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "admin/fields.hpp"
#include "admin/metrics.hpp"
#include "net/url.hpp"
#include "text/numbers.hpp"

namespace levee::admin {
namespace {

Response json_response(const Json& json, unsigned status = 200) {
  return {status, text::dump(json)};
}

}  // namespace

Response Api::answer(const Request& request) try {
  const std::optional<Response> response = request.method == "POST" ? act(request) : look(request);
  if (response) return *response;
  throw Refusal(404, "there is no such path for a " + request.method);
} catch (const Refusal& refusal) {
  return refusal.response();
} catch (const OptionError& error) {
  return Refusal(400, error.what()).response();
} catch (const std::exception& error) {
  return Refusal(500, error.what()).response();
}

std::optional<Response> Api::look(const Request& request) {
  const std::string_view path = request.path();
  const auto query = net::parse_query(std::string_view(request.target).substr(path.size()));
  const auto parameter = [&](const std::string& name) {
    if (!query.contains(name)) throw Refusal(400, name + " is missing from the query");
    return query.at(name);
  };
  if (path == "/metrics")
    return Response{200, metrics_of(engine_), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/api/status") return json_response(status());
  if (path == "/api/history") return json_response(overview_.history());
  if (path == "/api/hot") return json_response(overview_.hot());
  if (path == "/api/job")
    return json_response(
        progress_of(text::read_number<std::uint64_t>(parameter("id")).value_or(0)));
  if (path == "/api/explain") {
    const bool shows_value =
        query.contains("value") && (query.at("value") == "1" || query.at("value") == "true");
    return json_response(explain(engine_, parameter("key"), shows_value));
  }
  return act(request);
}

std::optional<Response> Api::act(const Request& request) {
  using Action = Json (*)(engine::Engine&, const std::string&);
  using Work = Job (*)(engine::Engine&, const std::string&);
  static const std::map<std::string_view, Action> actions{
      {"/api/invalidate", invalidate}, {"/api/refresh", refresh},   {"/api/degrade", degrade},
      {"/api/hot/mark", mark},         {"/api/hot/unmark", unmark}, {"/api/hot/rule", set_rule},
      {"/api/hot/reset", reset_rule}};
  static const std::map<std::string_view, Work> works{
      {"/api/clear", clear}, {"/api/warm", warm}, {"/api/audit", audit}};

  const std::string_view path = request.path();
  if (!actions.contains(path) && !works.contains(path) && path != "/api/scenario")
    return std::nullopt;
  if (request.method != "POST") throw Refusal(405, "this takes a POST");
  if (actions.contains(path)) return json_response(actions.at(path)(engine_, request.body));
  if (works.contains(path)) return begin(works.at(path)(engine_, request.body));
  start_scenario(Fields(request.body, {"name"}).text("name"));
  return json_response(Json::object());
}

Json Api::status() {
  Json status = overview_.status();
  Json& list = status["scenarios"] = Json::array();
  for (const Scenario& each : scenarios_)
    list.push_back({{"name", each.name},
                    {"title", each.title},
                    {"text", each.text},
                    {"is_running", each.is_running()}});
  return status;
}

Response Api::begin(Job job) {
  constexpr std::size_t most_remembered = 256;
  if (!job) return json_response(Json::object());
  std::unique_lock lock(mutex_);
  if (jobs_.size() == most_remembered) jobs_.pop_front();
  jobs_.push_back(std::move(job));
  const std::uint64_t id = ++jobs_begun_;
  lock.unlock();
  return json_response(progress_of(id), 202);
}

Json Api::progress_of(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (id > jobs_begun_ || jobs_begun_ - id >= jobs_.size())
    throw Refusal(404, "there is no such job");
  Json progress = jobs_[jobs_.size() - 1 - (jobs_begun_ - id)]();
  progress["id"] = id;
  return progress;
}

void Api::start_scenario(const std::string& name) const {
  const auto found = std::ranges::find(scenarios_, name, &Scenario::name);
  if (found == scenarios_.end()) throw Refusal(404, "there is no such scenario");
  found->start();
}

}  // namespace levee::admin
