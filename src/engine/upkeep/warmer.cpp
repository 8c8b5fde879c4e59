#include "engine/upkeep/warmer.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "engine/cache.hpp"
#include "engine/source.hpp"
#include "engine/validate.hpp"

namespace levee::engine {
namespace {

/// Thrown through a scan to stop it.
struct Enough {};

/// No entry takes less.
constexpr std::size_t least_weight = 80;

constexpr const char* no_room = "there are more keys than the cache's memory can hold";

Duration until(std::chrono::system_clock::time_point time) {
  return std::chrono::ceil<Duration>(time - std::chrono::system_clock::now());
}

}  // namespace

Warmer::Warmer(const Cache& cache, detail::Loader& loader, const KeyLister& lister,
               std::size_t room, const Surroundings& around)
    : cache_(cache), loader_(loader), lister_(lister), room_(room), around_(around) {}

void Warmer::start(KeyList saved) {
  const bool warms = lister_.has_warm_keys();
  has_restored_ = saved.count == 0;
  has_tried_ = has_restored_ && !warms;
  if (has_tried_) return;
  // A scheduled key must last until its first refresh.
  const Duration age =
      cache_.options.refresh_every ? refresh_leeway(cache_.options) : Duration(detail::never);
  request(warms ? std::optional(loader_.space().now() - age.count()) : std::nullopt,
          std::move(saved));
  if (cache_.options.refresh_every) schedule_refresh();
  for (const auto time : cache_.options.warm_at) {
    if (until(time) > Duration(0))
      around_.timers.add(around_.timers.after(until(time)), [this] { warm_now(); });
  }
}

// By the calendar, so that a group's nodes refresh together and share the loads.
void Warmer::schedule_refresh() {
  const Duration period = *cache_.options.refresh_every;
  const Duration time = around_.clock != nullptr ? around_.clock->now() : -until({});
  around_.timers.add(around_.timers.after(period - time % period), [this] {
    request(loader_.space().now() - refresh_leeway(cache_.options).count());
    schedule_refresh();
  });
}

std::shared_future<Warming> Warmer::warm_now() {
  const Duration moments = std::min<Duration>(cache_.options.ttl / 10, std::chrono::seconds(5));
  return request(loader_.space().now() - moments.count());
}

std::shared_future<Warming> Warmer::request(std::optional<Instant> since, KeyList saved) {
  std::unique_lock lock(mutex_);
  if (!next_) next_ = std::make_unique<Job>();
  next_->since = std::max(next_->since, since);
  if (saved.count > 0) next_->saved = std::move(saved);
  std::shared_future<Warming> end = next_->end;
  if (std::exchange(is_working_, true)) return end;
  if (!progress_) progress_.emplace();
  lock.unlock();
  cache_.source->warming_threads().post([this, owner = around_.keep_alive()] { work(); });
  return end;
}

std::optional<Warming> Warmer::status() const {
  const std::lock_guard lock(mutex_);
  std::optional<Warming> status = progress_;
  if (status) status->is_running = is_working_;
  if (last_success_) status->since_success = Duration(around_.timers.now() - *last_success_);
  return status;
}

// One job at a time, so that a cache whose refresh never ends leaves the threads to others too.
void Warmer::work() {
  std::unique_lock lock(mutex_);
  const std::unique_ptr<Job> job = std::move(next_);
  progress_.emplace();
  lock.unlock();
  run(*job);

  Warming result = *status();
  result.is_running = false;
  lock.lock();
  const bool has_more = is_working_ = next_ != nullptr;
  lock.unlock();
  has_tried_ = true;
  job->promise.set_value(std::move(result));
  if (has_more)
    cache_.source->warming_threads().post([this, owner = around_.keep_alive()] { work(); });
}

void Warmer::run(Job& job) {
  weight_ = 0;
  bool is_over = true;
  try {
    if (is_closed()) throw Error(*detail::shutdown_error());
    if (job.saved.count > 0) is_over = load(job.saved, 0) != Ending::given_up;
    if (is_over && job.saved.count > 0) has_restored_ = true;
    if (is_over) job.saved = {};
    weight_ = 0;
    const Ending ending = is_over && job.since ? load(list_keys(), *job.since) : Ending::done;
    if (ending == Ending::full) note_trouble(no_room);
    is_over = is_over && ending != Ending::given_up;
  } catch (...) {
    note_trouble(detail::current_source_error()->what());
    is_over = false;
  }
  if (is_closed()) return;

  const std::lock_guard lock(mutex_);
  const std::string& trouble = progress_->trouble;
  if (trouble.empty()) last_success_ = around_.timers.now();
  if (std::exchange(has_complained_, !trouble.empty()) == trouble.empty()) {
    around_.alerts.raise({cache_.source->name(), cache_.name,
                          trouble.empty() ? Level::healthy : Level::warning,
                          trouble.empty() ? fmt::format("cache '{}' is warm now", cache_.name)
                                          : fmt::format("cache '{}' has warmed only {} keys: {}",
                                                        cache_.name, progress_->done, trouble)});
  }
  retry_pause_ =
      is_over ? Duration(0)
              : std::clamp<Duration>(2 * retry_pause_, Duration(1000), std::chrono::seconds(30));
  if (is_over || std::exchange(is_retry_due_, true)) return;
  around_.timers.add(around_.timers.after(retry_pause_),
                     [this, since = job.since, saved = std::move(job.saved)]() mutable {
                       {
                         const std::lock_guard inner(mutex_);
                         is_retry_due_ = false;
                       }
                       request(since, std::move(saved));
                     });
}

KeyList Warmer::list_keys() {
  KeyList keys;
  try {
    lister_.list_warm([&](std::string_view id) {
      if (keys.count * least_weight + keys.bytes.size() > room_) throw Enough();
      keys.add(id);
    });
  } catch (const Enough&) {
    note_trouble(no_room);
  }
  return keys;
}

Warmer::Ending Warmer::load(const KeyList& keys, Instant since) {
  constexpr int most_failed_rounds = 3;
  {
    const std::lock_guard lock(mutex_);
    progress_->keys += keys.count;
  }
  int failed_rounds = 0;
  bool has_loaded = false;
  std::vector<std::string_view> ids;
  for (coherence::Bytes rest(keys.bytes); !rest.empty() || !ids.empty();) {
    if (weight_ > room_ / 10 * 9) return Ending::full;
    // Enough to keep the background's permits busy, and few while nothing is known of their size.
    const std::size_t most =
        std::min({loader_.max_batch() * cache_.source->options().max_concurrency,
                  room_ / 20 / std::max(least_weight, loader_.typical_weight()),
                  has_loaded ? SIZE_MAX : 64});
    while (!rest.empty() && (ids.empty() || ids.size() < most))
      ids.push_back(coherence::take_text(rest));
    failed_rounds = load_some(ids, since) ? 0 : failed_rounds + 1;
    has_loaded = has_loaded || failed_rounds == 0;
    if (failed_rounds == most_failed_rounds) return Ending::given_up;
  }
  return has_loaded || keys.count == 0 ? Ending::done : Ending::given_up;
}

bool Warmer::load_some(std::vector<std::string_view>& ids, Instant since) {
  const std::size_t given = ids.size();
  std::vector<detail::NewEntry> keys;
  keys.reserve(given);
  std::vector<std::string_view> asked;
  for (const std::string_view id : std::exchange(ids, {})) {
    if (detail::NewEntry key = cache_.tier->key_of(id)) {
      keys.push_back(std::move(key));
      asked.push_back(id);
    }
  }
  const auto promise = std::make_shared<std::promise<std::vector<detail::Outcome>>>();
  auto future = promise->get_future();
  const auto done = [promise](std::vector<detail::Outcome> all) {
    promise->set_value(std::move(all));
  };
  keys.empty() ? done({}) : loader_.reload(std::move(keys), since, done);
  while (future.wait_for(source::cancellation_tick) != std::future_status::ready) {
    if (is_closed()) throw Error(*detail::shutdown_error());
  }

  std::size_t failed = 0;
  std::string refusal;
  for (std::size_t i = 0; const detail::Outcome& outcome : future.get()) {
    if (outcome.error && outcome.error->code() == ErrorCode::overloaded) {
      ids.push_back(asked[i]);
      refusal = outcome.error->what();
    } else if (outcome.error) {
      ++failed;
      note_trouble(outcome.error->what());
    } else if (outcome.entry) {
      weight_ += outcome.entry->weight();
    }
    ++i;
  }
  const std::size_t loaded = given - failed - ids.size();
  if (loaded == 0) note_trouble(refusal);
  const std::lock_guard lock(mutex_);
  progress_->done += loaded;
  progress_->failed += failed;
  return loaded > 0;
}

void Warmer::note_trouble(const std::string& trouble) {
  const std::lock_guard lock(mutex_);
  if (progress_->trouble.empty()) progress_->trouble = trouble;
}

bool Warmer::is_closed() const { return cache_.source->dispatcher().is_closed(); }

}  // namespace levee::engine
