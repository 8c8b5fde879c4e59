#include "engine/source.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>
#include <utility>
#include <vector>

namespace levee::engine {
namespace {

thread_local const Source* working_for = nullptr;

/// A trip costs a database server as much as many keys in it, so a busy one is worth this wait.
constexpr std::chrono::microseconds gathering_time{250};

}  // namespace

Source::Source(std::string name, SourceOptions options, Timers& timers, Group& group,
               const Clock* clock, OnStatus on_status)
    : name_(std::move(name)),
      options_(std::move(options)),
      timers_(timers),
      reporter_(std::move(on_status)),
      budget_(options_.max_concurrency, options_.max_queue),
      workers_("levee-source", options_.max_concurrency) {
  if (options_.url.empty()) return;
  database_ = source::open(options_);
  if (follow::is_followed(options_)) {
    follower_ =
        std::make_unique<Follower>(options_, *database_, group, clock, [this] { report_status(); });
  }
}

source::sql::Database* Source::server() const noexcept {
  return dynamic_cast<source::sql::Database*>(database_.get());
}

SourceStatus Source::status() const {
  SourceStatus status{.name = name_, .is_followed = follower_ != nullptr};
  if (follower_) follower_->describe(status);
  const std::lock_guard lock(trouble_mutex_);
  if (!trouble_.empty()) status.trouble = trouble_;
  return status;
}

std::vector<std::string> Source::advice() {
  if (!database_) return {"only an app's own loaders can use it"};
  std::vector<std::string> advice = database_->advice();
  if (follower_) std::ranges::move(follower_->advice(), std::back_inserter(advice));
  return advice;
}

void Source::set_trouble(std::string trouble) {
  {
    const std::lock_guard lock(trouble_mutex_);
    trouble_ = std::move(trouble);
  }
  report_status();
}

void Source::report_status() {
  reporter_.report([this] { return status(); });
}

void Source::submit(Loader& loader, Loader::Flights flights, const std::shared_ptr<void>& owner) {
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

  start_workers(new_workers, owner);
  if (!refused.empty()) {
    loader.fail(refused,
                error(ErrorCode::overloaded,
                      fmt::format("already has {} keys waiting (max_queue)", options_.max_queue)));
  }
}

void Source::begin_closing() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  if (server() != nullptr) server()->close();
  const std::vector<Budget::Batch> waiting = budget_.shed(detail::never);
  lock.unlock();
  for (const auto& [loader, flights, deadline] : waiting)
    loader->fail(flights, detail::shutdown_error());
}

void Source::finish_closing() {
  workers_.close();
  if (follower_) follower_->stop();
}

bool Source::is_own_worker() const noexcept { return working_for == this; }

bool Source::has_spare_permit() {
  const std::lock_guard lock(mutex_);
  return budget_.has_spare_permit();
}

void Source::run_or_submit(Loader& loader, Loader::FlightSpan flights,
                           const std::shared_ptr<void>& owner) {
  std::unique_lock lock(mutex_);
  // Only a lone key: many, or slow ones, gain more from the workers than waking them costs.
  const bool runs_here =
      flights.size() == 1 && loader.max_batch() > 1 && !closed_ && budget_.borrow_permit();
  lock.unlock();
  if (!runs_here) {
    submit(loader, {flights.begin(), flights.end()}, owner);
    return;
  }
  Loader::Flights left = run(loader, flights);
  lock.lock();
  const std::size_t needed = budget_.give_permit_back();
  lock.unlock();
  start_workers(needed, owner);
  submit(loader, std::move(left), owner);
}

void Source::start_workers(std::size_t count, const std::shared_ptr<void>& owner) {
  for (std::size_t i = 0; i < count; ++i) workers_.post([this, owner] { work(owner); });
}

void Source::work(const std::shared_ptr<void>& owner) {
  const Source* outer = std::exchange(working_for, this);
  Budget::Batch left;
  for (bool was_slow = false;;) {
    std::unique_lock lock(mutex_);
    // More threads help with slow keys. With large ones they would only take more memory.
    std::size_t helpers = was_slow ? budget_.add_workers(*left.cache, left.jobs.size()) : 0;
    budget_.enqueue(std::move(left));
    if (server() != nullptr && budget_.begin_gathering()) {
      lock.unlock();
      std::this_thread::sleep_for(gathering_time);
      lock.lock();
      helpers += budget_.end_gathering();
    }
    std::optional<Budget::Batch> batch = budget_.next();
    watch_queue();
    lock.unlock();
    start_workers(helpers, owner);
    if (!batch) break;
    left = {batch->cache, run(*batch->cache, batch->jobs), batch->deadline};
    was_slow = left.cache->is_slow();
    if (closed_) left.cache->fail(std::exchange(left.jobs, {}), detail::shutdown_error());
  }
  working_for = outer;
}

Loader::Flights Source::run(Loader& loader, Loader::FlightSpan flights) {
  struct Running {
    Loader::Flights flights;
    std::atomic<bool> timed_out{false};
  };
  const auto running = std::make_shared<Running>();
  running->flights.assign(flights.begin(), flights.end());

  // The readers are let go on time. The permit is not, until the source has really stopped working.
  const Timers::Id timer = timers_.add(timers_.after(options_.timeout), [this, &loader, running] {
    loader.fail(running->flights,
                error(ErrorCode::source,
                      fmt::format("gave no answer in {} ms (timeout)", options_.timeout.count())));
    running->timed_out = true;
  });
  Loader::Flights left = loader.run(flights, [&] { return running->timed_out || closed_; });
  timers_.cancel(timer);
  return left;
}

void Source::shed_overdue() {
  std::unique_lock lock(mutex_);
  const std::vector<Budget::Batch> overdue = budget_.shed(timers_.now());
  watched_deadline_ = detail::never;
  watch_queue();
  lock.unlock();
  for (const auto& [loader, flights, deadline] : overdue) {
    loader->fail(flights,
                 error(ErrorCode::overloaded,
                       fmt::format("had all {} of its queries (max_concurrency) busy for {} ms",
                                   options_.max_concurrency, options_.timeout.count())));
  }
}

/// Requires the mutex.
void Source::watch_queue() {
  const Instant deadline = budget_.next_deadline();
  if (deadline >= watched_deadline_) return;
  timers_.add(deadline, [this] { shed_overdue(); });
  watched_deadline_ = deadline;
}

detail::SharedError Source::error(ErrorCode code, const std::string& what) const {
  return std::make_shared<Error>(code, fmt::format("source '{}' {}", name_, what));
}

}  // namespace levee::engine
