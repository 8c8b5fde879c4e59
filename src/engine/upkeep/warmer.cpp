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

}  // namespace

Warmer::Warmer(const Cache& cache, detail::Loader& loader, const KeyLister& lister,
               std::size_t room, const Surroundings& around)
    : cache_(cache),
      loader_(loader),
      lister_(lister),
      room_(room),
      around_(around),
      calendar_ahead_(calendar_time() - Duration(around.timers.now())) {}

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
  const CacheOptions& options = cache_.options;
  if (options.refresh_every) schedule({}, options.refresh_every, refresh_leeway(options));
  for (const Moment time : options.warm_at) schedule(time, options.warm_every, moments());
  if (options.warm_at.empty() && options.warm_every) schedule({}, options.warm_every, moments());
}

// By the calendar, so that a group's nodes go together and share the loads.
void Warmer::schedule(Moment first, std::optional<Duration> period, Duration leeway) {
  const Duration now =
      around_.clock != nullptr ? around_.clock->now() + calendar_ahead_ : calendar_time();
  Duration wait = std::chrono::floor<Duration>(first.time_since_epoch()) - now;
  if (wait <= Duration(0) && !period) return;
  if (wait <= Duration(0)) wait = *period + wait % *period;
  around_.timers.add(around_.timers.after(wait), [=, this] {
    if (is_closed()) return;
    request(loader_.space().now() - leeway.count());
    if (period) schedule(first, period, leeway);
  });
}

Duration Warmer::moments() const {
  const CacheOptions& options = cache_.options;
  return std::min<Duration>(
      {options.ttl / 10, options.warm_every.value_or(options.ttl) / 2, std::chrono::seconds(5)});
}

std::shared_future<Warming> Warmer::warm_now() {
  return request(loader_.space().now() - moments().count());
}

void Warmer::merge(std::unique_ptr<Job>& job, std::optional<Instant> since, KeyList saved) {
  if (!job) job = std::make_unique<Job>();
  job->since = std::max(job->since, since);
  if (saved.count > 0) job->saved = std::move(saved);
}

std::shared_future<Warming> Warmer::request(std::optional<Instant> since, KeyList saved) {
  std::unique_lock lock(mutex_);
  merge(next_, since, std::move(saved));
  std::shared_future<Warming> end = next_->end;
  if (std::exchange(is_working_, true)) return end;
  if (!progress_) progress_.emplace();
  lock.unlock();
  cache_.source->guards().warming_threads.post([this, owner = around_.keep_alive()] { work(); });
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
    cache_.source->guards().warming_threads.post([this, owner = around_.keep_alive()] { work(); });
}

void Warmer::run(Job& job) {
  // Some keys may never load, so only a source that is down is waited for without end.
  constexpr unsigned most_tries = 5;
  const auto is_settled = [&](Ending ending) {
    const bool is_up = ending != Ending::given_up || loader_.space().size() > 0;
    return ending == Ending::done || ending == Ending::full || (tries_ >= most_tries && is_up);
  };
  const auto attempt = [&](auto keys, Instant since) {
    try {
      if (is_closed()) throw Error(*detail::shutdown_error());
      return load(keys(), since);
    } catch (...) {
      note_trouble(detail::current_source_error()->what());
      return Ending::given_up;
    }
  };
  ++tries_;
  if (job.saved.count > 0 &&
      is_settled(attempt([&]() -> const KeyList& { return job.saved; }, -detail::never))) {
    job.saved = {};
    has_restored_ = !is_closed();
  }
  if (job.since) {
    const Ending ending = attempt([&] { return list_keys(); }, *job.since);
    if (ending == Ending::full) note_trouble(no_room);
    if (ending != Ending::given_up && is_settled(ending)) job.since.reset();
  }
  if (is_closed()) return;
  report_end();
  job.saved.count > 0 || job.since ? retry(job) : void(tries_ = 0);
}

void Warmer::report_end() {
  const std::lock_guard lock(mutex_);
  const std::string& trouble = progress_->trouble;
  if (trouble.empty()) last_success_ = around_.timers.now();
  if (std::exchange(has_complained_, !trouble.empty()) != trouble.empty()) return;
  around_.alerts.raise({cache_.source->name(), cache_.name,
                        trouble.empty() ? Level::healthy : Level::warning,
                        trouble.empty() ? fmt::format("cache '{}' is warm now", cache_.name)
                                        : fmt::format("cache '{}' has warmed only {} keys: {}",
                                                      cache_.name, progress_->done, trouble)});
}

void Warmer::retry(Job& job) {
  const std::lock_guard lock(mutex_);
  const bool is_due = retry_ != nullptr;
  merge(retry_, job.since, std::move(job.saved));
  if (is_due) return;
  const Duration pause = std::chrono::seconds(std::min(30U, 1U << std::min(tries_ - 1, 5U)));
  around_.timers.add(around_.timers.after(pause), [this] {
    std::unique_lock inner(mutex_);
    const std::unique_ptr<Job> again = std::move(retry_);
    inner.unlock();
    request(again->since, std::move(again->saved));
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
  weight_ = failures_ = 0;
  int failed_rounds = 0;
  bool has_loaded = false;
  std::vector<std::string_view> ids;
  for (text::Bytes rest(keys.bytes); !rest.empty() || !ids.empty();) {
    if (weight_ > room_ / 10 * 9) return Ending::full;
    // Enough to keep the background's permits busy, and few while nothing is known of their size.
    const std::size_t most =
        std::min({loader_.max_batch() * (cache_.source->health().concurrency + 1) / 2,
                  room_ / 20 / std::max(least_weight, loader_.typical_weight()),
                  has_loaded ? SIZE_MAX : 64});
    while (!rest.empty() && (ids.empty() || ids.size() < most))
      ids.push_back(text::take_text(rest));
    failed_rounds = load_some(ids, since) ? 0 : failed_rounds + 1;
    has_loaded = has_loaded || failed_rounds == 0;
    if (failed_rounds == most_failed_rounds) return Ending::given_up;
  }
  if (failures_ == 0) return Ending::done;
  return has_loaded ? Ending::in_part : Ending::given_up;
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
  failures_ += failed;
  return loaded > 0;
}

void Warmer::note_trouble(const std::string& trouble) {
  const std::lock_guard lock(mutex_);
  if (progress_->trouble.empty()) progress_->trouble = trouble;
}

bool Warmer::is_closed() const { return cache_.is_closed(); }

}  // namespace levee::engine
