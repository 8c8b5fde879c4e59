#include "engine/source.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

namespace levee::engine {

Source::Source(std::string name, SourceOptions options, Timers& timers, const Clock* clock)
    : name_(std::move(name)),
      options_(std::move(options)),
      timers_(timers),
      budget_(options_.max_concurrency, options_.max_queue),
      workers_("levee-source", options_.max_concurrency) {
  if (options_.url.empty()) return;
  database_ = source::open(options_);
  if (auto feed = follow::open(options_)) {
    follower_ = std::make_unique<Follower>(std::move(feed), clock);
  }
}

void Source::submit(Loader& loader, Loader::Flights flights) {
  if (flights.empty()) return;
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    loader.fail(flights, detail::shutdown_error());
    return;
  }
  const auto [new_workers, refused] =
      budget_.admit(loader, std::move(flights), timers_.after(options_.timeout));
  watch_queue();
  lock.unlock();

  for (std::size_t i = 0; i < new_workers; ++i) workers_.post([this] { work(); });
  if (!refused.empty()) {
    loader.fail(refused,
                error(ErrorCode::overloaded,
                      fmt::format("already has {} keys waiting (max_queue)", options_.max_queue)));
  }
}

void Source::begin_closing() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const std::vector<Budget::Batch> waiting = budget_.shed(detail::never);
  lock.unlock();
  for (const auto& [loader, flights] : waiting) loader->fail(flights, detail::shutdown_error());
}

void Source::finish_closing() {
  workers_.close();
  if (follower_) follower_->stop();
}

void Source::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    std::optional<Budget::Batch> batch = budget_.next();
    lock.unlock();
    if (!batch) return;
    run(std::move(*batch));
  }
}

void Source::run(Budget::Batch batch) {
  struct Running {
    Budget::Batch batch;
    std::atomic<bool> timed_out{false};
  };
  const auto running = std::make_shared<Running>();
  running->batch = std::move(batch);

  // The readers are let go on time. The permit is not, until the source has really stopped working.
  const Timers::Id timer = timers_.add(timers_.after(options_.timeout), [this, running] {
    running->batch.cache->fail(
        running->batch.jobs,
        error(ErrorCode::source,
              fmt::format("gave no answer in {} ms (timeout)", options_.timeout.count())));
    running->timed_out = true;
  });
  running->batch.cache->run(running->batch.jobs, [&] { return running->timed_out || closed_; });
  timers_.cancel(timer);
}

void Source::shed_overdue() {
  std::unique_lock lock(mutex_);
  const std::vector<Budget::Batch> overdue = budget_.shed(timers_.now());
  is_watching_queue_ = false;
  watch_queue();
  lock.unlock();
  for (const auto& [loader, flights] : overdue) {
    loader->fail(flights,
                 error(ErrorCode::overloaded,
                       fmt::format("had all {} of its queries (max_concurrency) busy for {} ms",
                                   options_.max_concurrency, options_.timeout.count())));
  }
}

/// Requires the mutex.
void Source::watch_queue() {
  if (is_watching_queue_) return;
  if (const std::optional<Instant> deadline = budget_.next_deadline()) {
    timers_.add(*deadline, [this] { shed_overdue(); });
    is_watching_queue_ = true;
  }
}

detail::SharedError Source::error(ErrorCode code, const std::string& what) const {
  return std::make_shared<Error>(code, fmt::format("source '{}' {}", name_, what));
}

}  // namespace levee::engine
