#include "engine/engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <utility>

#include "engine/memory.hpp"
#include "engine/row_fetcher.hpp"
#include "engine/source.hpp"
#include "engine/timers.hpp"
#include "engine/validate.hpp"
#include "local/flight.hpp"
#include "local/store.hpp"
#include "local/worker_pool.hpp"

namespace levee::engine {
namespace {

/// Sends a cache's loads through its source's budget.
class NodeLoader final : public Loader {
 public:
  NodeLoader(detail::Space& space, detail::Fetcher fetcher, Source& source, Timers& timers,
             const Executor& executor, std::weak_ptr<void> owner, bool is_cancellable)
      : Loader(space, std::move(fetcher)),
        source_(source),
        timers_(timers),
        executor_(executor),
        owner_(std::move(owner)),
        is_cancellable_(is_cancellable) {}

  void dispatch(Flights flights) override {
    source_.submit(*this, std::move(flights), owner_.lock());
  }
  void deliver(std::function<void()> callback) override { executor_(std::move(callback)); }

 private:
  // Waking a worker and being woken by it takes far longer than a local query. A reader may do
  // without only if the timeout can stop the load, and so still bounds its wait.
  [[nodiscard]] bool may_run_here() const override {
    return source_.is_own_worker() || (is_cancellable_ && source_.has_spare_permit());
  }
  Flights run_here(FlightSpan flights) override {
    if (source_.is_own_worker()) return source_.run(*this, flights);
    source_.run_or_submit(*this, flights, owner_.lock());
    return {};
  }

  void limit(const std::shared_ptr<local::Read>& read, Duration timeout) override {
    const Timers::Id timer = timers_.add(timers_.after(timeout), [read, timeout] {
      read->give_up(std::make_shared<Error>(
          ErrorCode::deadline, fmt::format("the read gave up after {} ms", timeout.count())));
    });
    read->at_end([this, timer] { timers_.cancel(timer); });
  }

  Source& source_;
  Timers& timers_;
  const Executor& executor_;
  std::weak_ptr<void> owner_;
  bool is_cancellable_;
};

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

template <class Map>
std::string names_in(const Map& map) {
  return map.empty() ? "none" : fmt::to_string(fmt::join(std::views::keys(map), ", "));
}

}  // namespace

struct Engine::Cache {
  CacheOptions options;
  Source* source = nullptr;
  std::unique_ptr<source::Query> query{};
  std::optional<std::type_index> opened_as{};
  std::unique_ptr<Loader> loader{};
};

Engine::Engine(NodeOptions options)
    : memory_(checked_memory(options.memory)),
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
      timers_(std::make_unique<Timers>(clock_.get())) {
  for (const auto& named : options.sources) {
    within("source", named.first, [&] {
      validate(named.second);
      named_sources_[named.first] = &add_source(named.first, named.second);
    });
  }
  for (auto& [name, cache] : options.caches) add_sql_cache(name, std::move(cache));
}

Engine::~Engine() {
  close();
  store_->stop_housekeeping();
}

void Engine::add_sql_cache(const std::string& name, CacheOptions options,
                           const detail::RowBinding* binding) {
  const std::lock_guard lock(mutex_);
  within("cache", name, [&] {
    validate_sql_cache(options);
    check_new(name, options);
    Source& source = source_named(options.source);
    if (source.database() == nullptr) {
      throw OptionError(fmt::format("source '{}' has no url", options.source), {"source"});
    }
    auto query = source.database()->prepare(options, parse_pattern(options.key));
    if (binding != nullptr) check_fit(query->pattern(), *binding);
    for (const auto& [other_name, other] : caches_) {
      if (other->query && other->query->pattern().overlaps(query->pattern())) {
        throw OptionError(fmt::format("some keys would match both {} and cache '{}' ({})",
                                      options.key, other_name, other->options.key),
                          {"key"});
      }
    }
    keep(name, std::make_unique<Cache>(Cache{std::move(options), &source, std::move(query)}));
  });
}

Loader& Engine::open_sql_cache(const std::string& name, std::type_index opened_as,
                               const detail::EntryType& type, detail::RowBinding binding) {
  const std::lock_guard lock(mutex_);
  return within("cache", name, [&]() -> Loader& {
    const auto found = caches_.find(name);
    if (found == caches_.end())
      throw OptionError("no such cache; the node has " + names_in(caches_));
    Cache& cache = *found->second;
    if (!cache.query) throw OptionError("it has a loader; copy the Cache that adding it returned");
    if (cache.loader) {
      if (cache.opened_as != opened_as) throw OptionError("it is already open with other types");
      return *cache.loader;
    }
    cache.opened_as = opened_as;
    return open(cache, type, make_row_fetcher(*cache.query, std::move(binding)));
  });
}

Loader& Engine::add_loader_cache(const std::string& name, CacheOptions options,
                                 const detail::EntryType& type, detail::Fetcher fetcher) {
  const std::lock_guard lock(mutex_);
  return within("cache", name, [&]() -> Loader& {
    validate_loader_cache(options);
    check_new(name, options);
    Source& source = options.source.empty() ? add_source(name, {}) : source_named(options.source);
    Cache& cache = keep(name, std::make_unique<Cache>(Cache{std::move(options), &source}));
    return open(cache, type, std::move(fetcher));
  });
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
  // A loader of one source may be waiting for another, so all stop before any is waited for.
  for (const auto& source : sources_) source->begin_closing();
  for (const auto& source : sources_) source->finish_closing();
  timers_->stop();
  callback_threads_->close();
}

Source& Engine::add_source(const std::string& name, SourceOptions options) {
  return *sources_.emplace_back(
      std::make_unique<Source>(name, std::move(options), *timers_, clock_.get()));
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
  if (caches_.contains(name)) throw OptionError("the node already has a cache of that name");
  if (const std::size_t room = quota_share_of(memory_) - quotas_;
      options.memory.value_or(0) > room) {
    throw OptionError(fmt::format("quotas may add up to 80% of the node's memory, which leaves {} "
                                  "bytes for this one",
                                  room),
                      {"memory"});
  }
}

Engine::Cache& Engine::keep(const std::string& name, std::unique_ptr<Cache> cache) {
  quotas_ += cache->options.memory.value_or(0);
  return *caches_.emplace(name, std::move(cache)).first->second;
}

Loader& Engine::open(Cache& cache, const detail::EntryType& type, detail::Fetcher fetcher) {
  const CacheOptions& options = cache.options;
  Follower* follower = cache.source->follower();
  detail::Lifetimes lifetimes{.ttl = options.ttl,
                              .absent_ttl = options.absent_ttl,
                              .jitter = options.jitter,
                              .age_from_load_start = true};
  if (follower != nullptr) {
    lifetimes.max_staleness =
        options.max_staleness - (clock_ ? Duration(0) : detail::coarse_clock_lag);
  }
  detail::Space& space = store_->add_space(
      {.type = &type,
       .lifetimes = lifetimes,
       .value_pool = options.memory ? store_->add_pool(*options.memory) : std::uint16_t{0},
       .absent_pool = absent_pool_});
  if (follower != nullptr) follower->add(space);
  cache.loader = std::make_unique<NodeLoader>(space, std::move(fetcher), *cache.source, *timers_,
                                              executor_, weak_from_this(), cache.query != nullptr);
  return *cache.loader;
}

}  // namespace levee::engine
