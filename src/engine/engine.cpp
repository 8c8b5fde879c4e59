#include "engine/engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <set>
#include <utility>

#include "engine/group/courier.hpp"
#include "engine/guards/degrade.hpp"
#include "engine/insight/vitals.hpp"
#include "engine/memory.hpp"
#include "engine/node_loader.hpp"
#include "engine/row_fetcher.hpp"
#include "engine/set_up.hpp"
#include "engine/source.hpp"
#include "engine/timers.hpp"
#include "engine/validate.hpp"
#include "local/store.hpp"
#include "local/worker_pool.hpp"
#include "net/url.hpp"

namespace levee::engine {
namespace {

std::size_t checked_memory(std::size_t memory) {
  if (memory < 1'000'000) throw OptionError("memory must be at least 1MB", {"server", "memory"});
  return memory;
}

key::Pattern parse_pattern(const std::string& text) {
  try {
    return key::Pattern(text);
  } catch (const std::invalid_argument& error) {
    throw OptionError(fmt::format("key: {}", error.what()), {"key"});
  }
}

std::vector<std::string> names_of_parts(const key::Pattern& pattern) {
  std::vector<std::string> names(pattern.placeholders().size());
  std::ranges::transform(pattern.placeholders(), names.begin(), &key::Placeholder::name);
  return names;
}

template <class Map>
std::string names_in(const Map& map) {
  return map.empty() ? "none" : fmt::to_string(fmt::join(std::views::keys(map), ", "));
}

}  // namespace

Engine::Engine(NodeOptions options)
    : memory_(checked_memory(options.memory)),
      shared_options_(options.shared),
      clock_(std::move(options.clock)),
      store_(local::Store::make(
          {.unit = detail::Unit::bytes, .capacity = capacity_within(memory_), .clock = clock_})),
      absent_pool_(store_->add_pool(absent_share_of(memory_))),
      callback_threads_(
          std::make_unique<local::WorkerPool>("levee-callback", local::callback_threads())),
      executor_(options.executor
                    ? std::move(options.executor)
                    : [threads = callback_threads_.get()](
                          std::function<void()> task) { threads->post(std::move(task)); }),
      on_status_([this, tell_app = std::move(options.on_status)](const SourceStatus& status) {
        alerts_->journal().add(status.trouble.empty() ? Level::healthy : Level::warning,
                               sentence_of(status));
        if (tell_app) tell_app(status);
      }),
      alerts_(std::make_unique<Alerts>(std::move(options.on_alert), std::move(options.webhook))),
      timers_(std::make_unique<Timers>(clock_.get())),
      group_reporter_(std::make_unique<Reporter>(on_status_)) {
  try {
    set_up(options);
  } catch (...) {
    close();
    throw;
  }
}

void Engine::set_up(NodeOptions& options) {
  detector_ = std::make_unique<Detector>(options, clock_.get());
  within("shared", [&] {
    validate(options.shared);
    group_ = std::make_unique<Group>(
        options.shared, *timers_, clock_.get(),
        [this](const Event& event, Instant until) { detector_->hear(event, until); });
    detector_->start(*group_);
    if (group_->is_alone()) return;
    shared_ = std::make_unique<SharedTier>(*group_, options.shared);
    group_->courier()->every_round(
        [this] { group_reporter_->report([this] { return group_status(); }); });
  });
  around_ = std::make_unique<Surroundings>(
      Surroundings{*group_, *timers_, *alerts_, executor_, clock_.get(),
                   [this] { return weak_from_this().lock(); }});
  if (!options.state_dir.empty())
    saver_ = std::make_unique<Saver>(options.state_dir, *store_, *around_);
  set_up_ = std::make_unique<SetUp>(named_sources_, *group_);
  for (const auto& named : options.sources) {
    within("source", named.first,
           [&] { named_sources_[named.first] = &add_named_source(named.first, named.second); });
  }
  add_caches(std::move(options.caches));
  list_caches();
  vitals_ = std::make_unique<Vitals>(*this);
  if (!group_->is_alone()) vitals_->start();
}

std::vector<Cache*> Engine::add_caches(std::map<std::string, CacheOptions> caches) {
  local::Store::check_space_count(caches_.size() + caches.size());
  // A reload has taken some caches away.
  patterns_ = {};
  for (const auto& [name, cache] : caches_)
    patterns_.add(name, cache->query ? cache->query->pattern() : key::Pattern(cache->options.key));

  std::vector<Cache*> added;
  added.reserve(caches.size());
  for (auto& [name, cache] : caches) {
    if (!has_no_source(cache)) {
      added.push_back(&keep(make_sql_cache(name, std::move(cache), {})));
      continue;
    }
    check_aside_cache(name, cache);
    patterns_.add(name, key::Pattern(cache.key));
    aside_caches_[name] = std::move(cache);
  }
  set_up_->add(added);
  return added;
}

void Engine::list_caches() {
  const std::lock_guard lock(lists_mutex_);
  listed_caches_.clear();
  for (const auto& [name, cache] : caches_) listed_caches_.push_back(cache);
}

std::vector<const Cache*> Engine::caches() const {
  const std::lock_guard lock(lists_mutex_);
  return listed_caches_;
}

std::vector<const Source*> Engine::sources() const {
  const std::lock_guard lock(lists_mutex_);
  std::vector<const Source*> sources;
  std::set<const Guards*> seen;
  for (const auto& source : sources_) {
    if (!source->is_retired() && seen.insert(&source->guards()).second)
      sources.push_back(source.get());
  }
  return sources;
}

Engine::~Engine() {
  close();
  store_->stop_housekeeping();
}

void Engine::add_sql_cache(const std::string& name, CacheOptions options,
                           const detail::Binding& binding) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Cache> cache = make_sql_cache(name, std::move(options), binding);
  within("cache", name, [&] { check_fit(cache->query->pattern(), binding.key); });
  take_on(std::move(cache));
}

detail::NodeCache& Engine::open_sql_cache(const std::string& name, std::type_index opened_as,
                                          const detail::EntryType& type, detail::Binding binding) {
  const std::lock_guard lock(mutex_);
  return within("cache", name, [&]() -> detail::NodeCache& {
    const auto found = caches_.find(name);
    if (found == caches_.end())
      throw OptionError("no such cache; the node has " + names_in(caches_));
    Cache& cache = *found->second;
    if (!cache.query) throw OptionError("it has a loader; copy the Cache that adding it returned");
    if (cache.loader) {
      if (cache.opened_as != opened_as) throw OptionError("it is already open with other types");
      return *cache.loader;
    }
    check_fit(cache.query->pattern(), binding.key);
    check_fallback(cache.options, binding);
    cache.opened_as = opened_as;
    return open(cache, type, std::move(binding));
  });
}

detail::NodeCache& Engine::add_loader_cache(const std::string& name, CacheOptions options,
                                            const detail::EntryType& type, detail::Binding binding,
                                            detail::Fetcher fetcher) {
  const std::lock_guard lock(mutex_);
  auto cache = within("cache", name, [&] {
    validate_loader_cache(options);
    check_new(name, options);
    std::vector<std::string> parts(binding.key.integer_parts.size());
    if (!options.key.empty()) {
      const key::Pattern pattern = parse_pattern(options.key);
      check_fit(pattern, binding.key);
      parts = names_of_parts(pattern);
    }
    check_codecs(options, parts, binding, !group_->is_alone());
    check_upkeep(options, binding, nullptr);
    Source& source = options.source.empty() ? add_source(name, {}) : source_named(options.source);
    return std::make_unique<Cache>(
        Cache{name, std::move(options), &source, nullptr, std::move(parts)});
  });
  return open(take_on(std::move(cache)), type, std::move(binding), std::move(fetcher));
}

std::vector<SourceStatus> Engine::status() const {
  std::vector<SourceStatus> statuses;
  for (const Source* source : sources()) {
    if (source->database() != nullptr) statuses.push_back(source->status());
  }
  if (shared_) statuses.push_back(group_status());
  return statuses;
}

std::vector<SourceHealth> Engine::health() const {
  std::vector<SourceHealth> all;
  for (const Source* source : sources()) all.push_back(source->health());
  return all;
}

void Engine::check_source(const std::string& source) const {
  // A loader's own source is not among the named ones.
  const std::vector<SourceHealth> all = health();
  if (std::ranges::count(all, source, &SourceHealth::name) > 0) return;
  const std::lock_guard lock(lists_mutex_);
  std::ignore = source_named(source);
}

void Engine::degrade(const std::string& source, Degrade to, detail::Acknowledge done) {
  check_source(source);
  Degradable(*group_, "source", source).order(to, std::move(done));
}

SourceStatus Engine::group_status() const {
  SourceStatus status{.name = "[shared]", .is_followed = true};
  const auto [proof, is_settled] = group_->with_member([](const coherence::Member& member) {
    return std::pair(member.proof(), member.is_settled());
  });
  if (proof) status.lag = Duration(group_->now() - *proof);
  if (const std::string log = group_->courier()->trouble(); !log.empty()) {
    status.trouble = "the log is out of reach: " + log;
  } else if (!is_settled) {
    status.trouble =
        "the log has failed over, and waits for each node to append again what was lost";
  } else if (const std::string store = shared_->trouble(); !store.empty()) {
    status.trouble = "the store fails: " + store;
  }
  return status;
}

Engine::Advice Engine::advice() {
  const std::lock_guard lock(mutex_);
  Advice advice;
  for (const auto& named : named_sources_) {
    advice.sources[named.first] =
        within("source", named.first, [&] { return named.second->advice(); });
  }
  set_up_->require_done();
  for (const auto& named : caches_) {
    const Cache& cache = *named.second;
    auto& sentences = advice.caches[cache.name] = cache.advice;
    if (!cache.query) continue;
    std::ranges::move(within("cache", cache.name, [&] { return cache.query->advice(); }),
                      std::back_inserter(sentences));
  }
  return advice;
}

std::vector<Engine::SqlCache> Engine::sql_caches() const {
  const std::lock_guard lock(mutex_);
  std::vector<SqlCache> found;
  for (const auto& [name, cache] : caches_) {
    if (cache->query) found.push_back({name, &cache->query->pattern()});
  }
  return found;
}

const detail::TableView& Engine::table() const noexcept { return store_->table; }

void Engine::close() {
  if (vitals_) vitals_->close();
  if (detector_) detector_->close();
  // A loader of one source may be waiting for another, so all stop before any is waited for.
  for (const auto& source : sources_) source->begin_closing();
  for (const auto& source : sources_) source->finish_closing();
  if (saver_) saver_->close();
  if (set_up_) set_up_->stop();
  if (shared_) shared_->close();
  if (group_) group_->close();
  timers_->stop();
  alerts_->close();
  callback_threads_->close();
}

Source& Engine::add_source(const std::string& name, SourceOptions options,
                           const Source* predecessor) {
  auto source =
      std::make_unique<Source>(name, std::move(options), *around_, on_status_, predecessor);
  const std::lock_guard lock(lists_mutex_);
  return *sources_.emplace_back(std::move(source));
}

Source& Engine::add_named_source(const std::string& name, const SourceOptions& options) {
  if (name.size() > 1000) throw OptionError("a source's name may have at most 1000 bytes");
  validate(options);
  const auto earlier = std::ranges::find(sources_, name, &Source::name);
  return add_source(name, options, earlier == sources_.end() ? nullptr : earlier->get());
}

Source& Engine::source_named(const std::string& name) const {
  const auto found = named_sources_.find(name);
  if (found == named_sources_.end()) {
    throw OptionError(
        fmt::format("there is no source '{}'; the node has {}", name, names_in(named_sources_)),
        {"source"});
  }
  return *found->second;
}

void Engine::check_new(const std::string& name, const CacheOptions& options) const {
  if (name.empty() || name.size() > 1000)
    throw OptionError("a cache's name must have 1 to 1000 bytes");
  if (caches_.contains(name) && !(caches_.at(name)->is_aside && has_no_source(options)))
    throw OptionError("the node already has a cache of that name");
  if (!options.memory) return;
  std::size_t room = quota_share_of(memory_);
  for (const auto& [other, cache] : caches_) room -= cache->options.memory.value_or(0);
  if (*options.memory > room) {
    throw OptionError(fmt::format("quotas may add up to 80% of the node's memory, which leaves {} "
                                  "bytes for this one",
                                  room),
                      {"memory"});
  }
}

std::unique_ptr<Cache> Engine::make_sql_cache(const std::string& name, CacheOptions options,
                                              const detail::Binding& binding) const {
  return within("cache", name, [&] {
    const auto named = named_sources_.find(options.source);
    validate_sql_cache(options,
                       named == named_sources_.end() ? nullptr : &named->second->options());
    check_new(name, options);
    Source& source = source_named(options.source);
    if (source.database() == nullptr) {
      throw OptionError(fmt::format("source '{}' has no url", options.source), {"source"});
    }
    auto query = source.database()->prepare(options, parse_pattern(options.key));
    check_overlaps(name, query->pattern());
    std::vector<std::string> parts = names_of_parts(query->pattern());
    check_tags(options, parts);
    check_upkeep(options, binding, &query->pattern());
    return std::make_unique<Cache>(
        Cache{name, std::move(options), &source, std::move(query), std::move(parts)});
  });
}

void Engine::check_overlaps(const std::string& name, const key::Pattern& pattern) const {
  const auto* other = patterns_.find_overlap(name, pattern);
  if (other == nullptr) return;
  throw OptionError(fmt::format("some keys would match both {} and cache '{}' ({})", pattern.text(),
                                other->name, other->pattern.text()),
                    {"key"});
}

void Engine::check_aside_cache(const std::string& name, const CacheOptions& options) const {
  within("cache", name, [&] {
    validate_aside_cache(options);
    check_new(name, options);
    check_overlaps(name, parse_pattern(options.key));
    for (const auto& [table, dependency] : options.depends_on) {
      const auto source = named_sources_.find(table.substr(0, table.find('.')));
      if (source != named_sources_.end() && source->second->server() != nullptr) continue;
      throw OptionError(
          fmt::format("depends_on {}: write SOURCE.TABLE, of a PostgreSQL or MySQL source", table),
          {"depends_on", table});
    }
  });
}

Cache& Engine::open_aside_cache(const std::string& name, Keeper* keeper) {
  const std::lock_guard lock(mutex_);
  if (!no_source_)
    no_source_ = std::make_unique<Source>("", SourceOptions(), *around_, on_status_, nullptr);
  const CacheOptions& options = aside_caches_.at(name);
  return take_on(std::make_unique<Cache>(Cache{.name = name,
                                               .options = options,
                                               .source = no_source_.get(),
                                               .parts = names_of_parts(key::Pattern(options.key)),
                                               .is_aside = true,
                                               .keeper = keeper}));
}

bool Engine::has_cache(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return caches_.contains(name);
}

bool Engine::has_redis() const { return net::is_redis(shared_options_.url); }

Cache& Engine::take_on(std::unique_ptr<Cache> cache) {
  set_up_->add(std::array{cache.get()});
  Cache& kept = keep(std::move(cache));
  const std::lock_guard lock(lists_mutex_);
  listed_caches_.push_back(&kept);
  return kept;
}

Cache& Engine::keep(std::unique_ptr<Cache> cache) {
  caches_[cache->name] = cache.get();
  if (cache->query) patterns_.add(cache->name, cache->query->pattern());
  return *every_cache_.emplace_back(std::move(cache));
}

detail::NodeCache& Engine::open(Cache& cache, const detail::EntryType& type,
                                detail::Binding binding, detail::Fetcher fetcher) {
  const CacheOptions& options = cache.options;
  SharedTier* const shared =
      options.shared && !cache.is_private && !options.shadow ? shared_.get() : nullptr;
  auto filler = std::make_unique<Filler>(cache, binding, *group_, shared);
  if (cache.query)
    fetcher = make_row_fetcher(*cache.query, binding, cache.source->options().timeout,
                               filler->needs_bytes());

  // The filler gives each entry its lifetime.
  detail::Lifetimes lifetimes{.idle_ttl = options.idle_ttl,
                              .absent_ttl = options.absent_ttl,
                              .refresh_after = options.refresh_after,
                              .age_from_load_start = true,
                              .grace = options.stale_if_error.value_or(Duration(0))};
  if (cache.has_feeds || !group_->is_alone()) {
    lifetimes.max_staleness =
        options.max_staleness - (clock_ ? Duration(0) : detail::coarse_clock_lag);
  }
  detail::Space& space = store_->add_space(
      {.type = &type,
       .lifetimes = lifetimes,
       .has_tags = filler->has_tags(),
       .is_strict = options.strict && !group_->is_alone(),
       .is_shadow = options.shadow,
       .value_pool = options.memory ? store_->add_pool(*options.memory) : std::uint16_t{0},
       .absent_pool = absent_pool_});
  cache.tier->open(space, std::move(binding.key));
  auto loader =
      std::make_unique<NodeLoader>(cache, std::move(filler), std::move(fetcher), shared,
                                   options.memory.value_or(capacity_within(memory_)), *around_);
  NodeLoader& opened = *loader;
  cache.loader = std::move(loader);
  opened.start(saver_.get(), *detector_);
  return opened;
}

}  // namespace levee::engine
