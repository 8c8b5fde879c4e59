#include "admin/actions.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "admin/awaiting.hpp"
#include "admin/fields.hpp"
#include "engine/guards/degrade.hpp"
#include "engine/insight/explain.hpp"
#include "engine/insight/key_texts.hpp"
#include "engine/node_loader.hpp"
#include "text/names.hpp"

namespace levee::admin {
namespace {

using coherence::Event;
using engine::Engine;

constexpr const char* pending =
    "Redis is out of reach, so only this node has applied it so far, and keeps trying";

void require_done(Ack ack) {
  if (ack == Ack::pending) throw Refusal(503, pending);
}

Json tell_group(Engine& engine, std::vector<Event> events) {
  require_done(
      await<Ack>([&](const auto& done) { engine.group().submit(std::move(events), done); }));
  return Json::object();
}

const engine::Cache& cache_named(const Engine& engine, const std::string& name) {
  std::vector<std::string> names;
  for (const engine::Cache* cache : engine.caches()) {
    if (cache->name == name) return *cache;
    names.push_back(cache->name);
  }
  throw Refusal(404, fmt::format("there is no cache '{}'{}", name.substr(0, 128),
                                 text::did_you_mean(name, names)));
}

engine::NodeLoader& loader_of(const engine::Cache& cache) {
  if (engine::NodeLoader* const loader = cache.opened()) return *loader;
  throw Refusal(400,
                fmt::format(fmt::runtime(cache.is_aside ? "cache '{}' has no source"
                                                        : "cache '{}' is not open on this node"),
                            cache.name));
}

std::vector<engine::KeyTexts::Found> caches_of(const engine::KeyTexts& texts,
                                               const std::string& key) {
  auto found = texts.find(key);
  if (found.empty()) throw Refusal(404, fmt::format("'{}' matches no cache", key.substr(0, 128)));
  return found;
}

Json invalidate(Engine& engine, const std::vector<std::string>& keys,
                const std::vector<std::string>& tags) {
  const engine::KeyTexts texts(engine.caches());
  std::vector<Event> events;
  std::map<engine::Keeper*, std::vector<std::string>> in_redis;
  for (const std::string& key : keys) {
    for (auto& [cache, id] : caches_of(texts, key)) {
      cache->is_aside ? in_redis[cache->keeper].push_back(engine::text_of(*cache, id))
                      : events.push_back({Event::Kind::key, cache->name, std::move(id)});
    }
  }
  for (const std::string& tag : tags) events.push_back({Event::Kind::tag, "", tag});
  Ack ack = await<Ack>([&](const auto& done) { engine.group().submit(std::move(events), done); });
  for (auto& its : in_redis)
    ack = std::max(
        ack, await<Ack>([&](const auto& done) { its.first->remove(std::move(its.second), done); }));
  require_done(ack);
  return {{"keys", keys.size()}, {"tags", tags.size()}};
}

HotRule scope_in(const Fields& fields) {
  return {.prefix = fields.maybe_text("prefix"), .key = fields.maybe_text("key")};
}

Json progress(bool is_running, std::size_t done, std::size_t total, const std::string& trouble) {
  return {{"is_running", is_running}, {"done", done}, {"total", total}, {"trouble", trouble}};
}

template <class T>
bool is_ready(const std::shared_future<T>& future) {
  return future.wait_for(Duration(0)) == std::future_status::ready;
}

}  // namespace

Json explain(Engine& engine, const std::string& key, bool shows_value) {
  Json json;
  for (const auto& [name, fact] : await<engine::Explanation>(
           [&](const auto& done) { engine::explain(engine, key, shows_value, done); })) {
    const std::size_t dot = name.find('.');
    Json& place =
        dot == std::string::npos ? json[name] : json[name.substr(0, dot)][name.substr(dot + 1)];
    std::visit([&](const auto& value) { place = value; }, fact);
  }
  return json;
}

Json invalidate(Engine& engine, const std::string& body) {
  const Fields fields(body, {"keys", "tags"});
  return invalidate(engine, fields.texts("keys"), fields.texts("tags"));
}

Json refresh(Engine& engine, const std::string& body) {
  const std::string key = Fields(body, {"key"}).text("key");
  const auto [cache, id] = caches_of(engine::KeyTexts(engine.caches()), key).front();
  engine::NodeLoader& loader = loader_of(*cache);
  std::vector<detail::NewEntry> keys;
  if (!keys.emplace_back(cache->tier->key_of(id)))
    throw Refusal(404, "it is no key of the cache's type");
  invalidate(engine, {key}, {});
  const auto loaded = await<std::vector<detail::Outcome>>(
      [&](const auto& done) { loader.reload(std::move(keys), 0, done); });
  if (loaded[0].error)
    throw Refusal(
        502, fmt::format("it is invalidated, and its load failed: {}", loaded[0].error->what()));
  return explain(engine, key, false);
}

Json degrade(Engine& engine, const std::string& body) {
  const Fields fields(body, {"cache", "source", "to"});
  const std::optional<Degrade> to = engine::degrade_typed(fields.text("to"));
  const std::optional<std::string> source = fields.maybe_text("source");
  if (!to)
    throw Refusal(400, fmt::format("to must be one of {}", fmt::join(engine::degrade_names, ", ")));
  if (source.has_value() == fields.maybe_text("cache").has_value())
    throw Refusal(400, "give either cache or source");
  require_done(await<Ack>([&](const auto& done) {
    source ? engine.degrade(*source, *to, done)
           : loader_of(cache_named(engine, fields.text("cache"))).degrade(*to, done);
  }));
  return Json::object();
}

Json mark(Engine& engine, const std::string& body) {
  const Fields fields(body, {"key", "hold"});
  return tell_group(engine,
                    {engine.detector().marking(fields.text("key"),
                                               fields.duration("hold").value_or(Duration::max()))});
}

Json unmark(Engine& engine, const std::string& body) {
  return tell_group(engine,
                    {engine.detector().marking(Fields(body, {"key"}).text("key"), Duration(0))});
}

Json set_rule(Engine& engine, const std::string& body) {
  const Fields fields(body, {"prefix", "key", "threshold", "window", "hold"});
  HotRule rule = scope_in(fields);
  rule.threshold = fields.count("threshold");
  rule.window = fields.duration("window").value_or(rule.window);
  rule.hold = fields.duration("hold").value_or(rule.hold);
  return tell_group(engine, {engine.detector().setting(rule)});
}

Json reset_rule(Engine& engine, const std::string& body) {
  return tell_group(engine,
                    {engine.detector().resetting(scope_in(Fields(body, {"prefix", "key"})))});
}

Job clear(Engine& engine, const std::string& body) {
  const Fields fields(body, {"cache", "spread"});
  const engine::Cache& cache = cache_named(engine, fields.text("cache"));
  const Duration spread = fields.duration("spread").value_or(Duration(0));
  if (cache.is_aside && spread > Duration(0))
    throw Refusal(400, "a cache with no source is cleared at once; leave out spread");
  engine.alerts().raise(
      {"", cache.name, Level::notice, fmt::format("cache '{}' is cleared by hand", cache.name)});
  if (spread == Duration(0)) {
    require_done(await<Ack>([&](const auto& done) {
      cache.is_aside ? cache.keeper->clear(done) : engine.group().clear(cache.name, spread, done);
    }));
    return nullptr;
  }
  const auto promise = std::make_shared<std::promise<Ack>>();
  const std::shared_future<Ack> end = promise->get_future().share();
  engine::Group& group = engine.group();
  group.clear(cache.name, spread, [promise](Ack ack) { promise->set_value(ack); });
  return [&group, end, start = group.now(), total = static_cast<std::size_t>(spread.count())] {
    const bool is_over = is_ready(end);
    return progress(
        !is_over, is_over ? total : std::min(total, static_cast<std::size_t>(group.now() - start)),
        total, is_over && end.get() == Ack::pending ? pending : "");
  };
}

Job warm(Engine& engine, const std::string& body) {
  engine::NodeLoader& loader =
      loader_of(cache_named(engine, Fields(body, {"cache"}).text("cache")));
  return [&loader, end = loader.warm()] {
    const bool is_over = is_ready(end);
    const Warming warming = is_over ? end.get() : *loader.health().warming;
    Json state = progress(!is_over, warming.done + warming.failed, warming.keys, warming.trouble);
    state["failed"] = warming.failed;
    return state;
  };
}

Job audit(Engine& engine, const std::string& body) {
  const Fields fields(body, {"cache", "sample"});
  const engine::Cache& cache = cache_named(engine, fields.text("cache"));
  return [&cache, look = loader_of(cache).auditor().audit(
                      fields.count("sample").value_or(engine::Auditor::usual_sample))] {
    const auto [is_running, total, done, found, ids, trouble] = look();
    Json state = progress(is_running, done, total, trouble);
    state.update({{"checked", found.checked},
                  {"mismatches", found.mismatches},
                  {"in_flight", found.in_flight},
                  {"keys", Json::array()}});
    for (const std::string& id : ids) state["keys"].push_back(engine::text_of(cache, id));
    return state;
  };
}

}  // namespace levee::admin
