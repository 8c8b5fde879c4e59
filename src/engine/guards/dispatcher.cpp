#include "engine/guards/dispatcher.hpp"

#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "local/flight.hpp"

namespace levee::engine {
namespace {

using guard::Rank;

thread_local const Dispatcher* working_for = nullptr;

constexpr std::chrono::microseconds gathering_time{250};

/// Marks this thread as the holder of a permit.
class Working {
 public:
  explicit Working(const Dispatcher* source) : outer_(std::exchange(working_for, source)) {}
  Working(const Working&) = delete;
  Working& operator=(const Working&) = delete;
  ~Working() { working_for = outer_; }

 private:
  const Dispatcher* outer_;
};

Warden::Suspect suspect_among(const Tenant& tenant, Loader::FlightSpan flights) {
  const bool is_alone = flights.size() == 1 || tenant.max_batch() == 1;
  return is_alone && tenant.may_fail_for_a_key() ? std::optional(flights.front()->hash())
                                                 : std::nullopt;
}

std::optional<guard::Rate> rate_of(const SourceOptions& options) {
  return options.max_rate ? std::optional(guard::Rate::at_most(*options.max_rate)) : std::nullopt;
}

void refuse(Tenant& tenant, Loader::FlightSpan flights, const detail::SharedError& error) {
  tenant.loader.space().tallies(detail::this_thread()).shed_keys.add(std::ssize(flights));
  tenant.loader.fail(flights, error);
}

}  // namespace

Dispatcher::Dispatcher(std::string name, const SourceOptions& options, bool gathers, Warden& warden,
                       const Surroundings& around)
    : name_(std::move(name)),
      options_(options),
      gathers_(gathers),
      warden_(warden),
      around_(around),
      timers_(around.timers),
      budget_(options.max_concurrency, options.max_queue, rate_of(options)),
      limit_(options.max_concurrency),
      workers_("levee-source", options.max_concurrency) {}

void Dispatcher::submit(Tenant& tenant, Loader::Flights flights, bool is_background) {
  flights.resize(screen(tenant, flights));
  enqueue(tenant, std::move(flights), is_background ? Rank::background : tenant.rank());
}

std::size_t Dispatcher::screen(Tenant& tenant, Loader::FlightSpan flights) {
  if (flights.empty()) return 0;
  const auto [count, refusal] =
      warden_.judge(tenant, flights.size(), suspect_among(tenant, flights));
  if (refusal) refuse(tenant, flights.subspan(count), refusal);
  return count;
}

void Dispatcher::enqueue(Tenant& tenant, Loader::Flights flights, Rank rank) {
  if (flights.empty()) return;
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    tenant.loader.fail(flights, detail::shutdown_error());
    return;
  }
  const Instant now = timers_.now();
  auto [workers, refused] =
      budget_.admit({&tenant, rank, std::move(flights), timers_.after(options().timeout)}, now);
  release(lock, workers, now);
  if (refused.empty()) return;
  shed({&tenant, rank, std::move(refused)},
       fmt::format("already has {} keys waiting (max_queue)", options().max_queue));
}

void Dispatcher::release(std::unique_lock<std::mutex>& lock, std::size_t workers, Instant now) {
  if (const Instant due = budget_.next_event(now); due < watched_) {
    timers_.add(due, [this, due] {
      std::unique_lock inner(mutex_);
      // An earlier one has taken its place, and has set the next.
      if (watched_ != due) return;
      inner.unlock();
      tend_queue();
    });
    watched_ = due;
  }
  lock.unlock();
  for (std::size_t i = 0; i < workers; ++i)
    workers_.post([this, owner = around_.keep_alive()] { work(); });
}

bool Dispatcher::is_own_worker() const noexcept { return working_for == this; }

bool Dispatcher::has_spare_permit(const Tenant& tenant) {
  const std::lock_guard lock(mutex_);
  return budget_.has_spare_permit(tenant.rank(), timers_.now());
}

void Dispatcher::run_or_submit(Tenant& tenant, Loader::FlightSpan flights) {
  flights = flights.first(screen(tenant, flights));
  std::unique_lock lock(mutex_);
  // Only a lone key: many, or slow ones, gain more from the workers than waking them costs.
  const bool runs_here = flights.size() == 1 && tenant.max_batch() > 1 && !closed_ &&
                         budget_.borrow_permit(tenant.rank(), timers_.now());
  lock.unlock();
  Loader::Flights left =
      runs_here ? run(tenant, flights) : Loader::Flights(flights.begin(), flights.end());
  if (runs_here) give_permit_back(tenant.rank());
  enqueue(tenant, std::move(left), tenant.rank());
}

void Dispatcher::give_permit_back(Rank rank) {
  std::unique_lock lock(mutex_);
  const Instant now = timers_.now();
  release(lock, budget_.give_permit_back(rank, now), now);
}

Loader::Flights Dispatcher::run_nested(Tenant& tenant, Loader::FlightSpan flights) {
  flights = flights.first(screen(tenant, flights));
  for (const Instant deadline = timers_.after(options().timeout); !flights.empty();) {
    std::unique_lock lock(mutex_);
    const std::size_t count = closed_ ? 0 : budget_.charge(tenant, flights.size(), timers_.now());
    lock.unlock();
    if (count > 0) {
      Loader::Flights left = run(tenant, flights.first(count));
      std::ranges::copy(flights.subspan(count), std::back_inserter(left));
      return left;
    }
    if (closed_) {
      tenant.loader.fail(std::exchange(flights, {}), detail::shutdown_error());
    } else if (timers_.now() >= deadline) {
      shed({&tenant, tenant.rank(), {flights.begin(), flights.end()}}, "is at its max_rate");
      break;
    }
    std::this_thread::sleep_for(Duration(1));
  }
  return {};
}

void Dispatcher::scan(const std::function<void()>& query) {
  // A flood of absent keys must not keep the filter that would end it from being built.
  in_background(query, timers_.after(Duration(250)), detail::never);
}

void Dispatcher::use_spare_permit(const std::function<void()>& query) {
  in_background(query, detail::never, timers_.after(std::chrono::seconds(30)));
}

void Dispatcher::in_background(const std::function<void()>& query, Instant insists,
                               Instant gives_up) {
  for (bool has_permit = false; !has_permit;) {
    if (timers_.now() >= gives_up)
      throw Error(*error(ErrorCode::overloaded, "has no room to spare"));
    if (closed_) throw Error(*detail::shutdown_error());
    std::unique_lock lock(mutex_);
    const Instant now = timers_.now();
    has_permit = now < insists ? budget_.borrow_permit(Rank::background, now)
                               : budget_.insist_on_permit(now);
    release(lock, has_permit ? budget_.resume(now) : 0, now);
    if (!has_permit) std::this_thread::sleep_for(Duration(1));
  }
  const struct Permit {
    Dispatcher& source;
    ~Permit() { source.give_permit_back(Rank::background); }
  } permit{*this};
  const Working working(this);
  query();
}

void Dispatcher::work() {
  const Working working(this);
  for (std::optional<Budget::Batch> batch;;) {
    std::unique_lock lock(mutex_);
    Instant now = timers_.now();
    // More threads help with slow keys. With large ones they would only take more memory.
    const bool was_slow = batch && batch->cache->loader.is_slow();
    std::size_t helpers = batch ? budget_.finish(std::move(*batch), was_slow, now) : 0;
    if (gathers_ && budget_.begin_gathering()) {
      lock.unlock();
      std::this_thread::sleep_for(gathering_time);
      lock.lock();
      helpers += budget_.end_gathering(now = timers_.now());
    }
    batch = budget_.next(now);
    release(lock, helpers, now);
    if (!batch) return;
    batch->jobs = run(*batch->cache, batch->jobs);
    move_up_needed(*batch);
    if (closed_)
      batch->cache->loader.fail(std::exchange(batch->jobs, {}), detail::shutdown_error());
  }
}

Loader::Flights Dispatcher::run(Tenant& tenant, Loader::FlightSpan flights) {
  struct Running {
    Loader::Flights flights;
    std::atomic<bool> is_over{false};
  };
  const auto running = std::make_shared<Running>();
  running->flights.assign(flights.begin(), flights.end());
  const Instant start = timers_.now();
  const local::Histogram::Time exact_start = local::Histogram::now();

  // The readers are let go on time. The permit is not, until the source has really stopped working.
  const Timers::Id timer = timers_.add(timers_.after(options().timeout), [this, &tenant, running] {
    const auto timeout = error(ErrorCode::source, fmt::format("gave no answer in {} ms (timeout)",
                                                              options().timeout.count()));
    if (!running->is_over.exchange(true)) {
      note_latency(tenant, running->flights.size(), options().timeout);
      warden_.note_call(tenant, std::nullopt, timeout.get());
    }
    tenant.loader.fail(running->flights, timeout);
  });
  const auto on_return = [&](const detail::SharedError& failure) {
    calls_.add_since(exact_start);
    if (running->is_over.exchange(true) || closed_) return;
    const Duration took(timers_.now() - start);
    const bool is_slow = took >= options().slow_call.value_or(Duration::max());
    if (!failure) note_latency(tenant, flights.size(), took);
    warden_.note_call(
        tenant, suspect_among(tenant, flights),
        (is_slow && !failure ? error(ErrorCode::source, "took longer than slow_call") : failure)
            .get());
  };
  Loader::Flights left = tenant.loader.run(
      flights, {[&] { return running->is_over || closed_; }, std::ref(on_return)});
  timers_.cancel(timer);
  return left;
}

void Dispatcher::note_latency(Tenant& tenant, std::size_t keys, Duration took) {
  std::unique_lock lock(mutex_);
  limit_.note(tenant.baseline.note(keys, took));
  if (limit_.value() == budget_.concurrency()) return;
  budget_.set_concurrency(limit_.most(), limit_.value());
  const Instant now = timers_.now();
  release(lock, budget_.resume(now), now);
}

void Dispatcher::retune(const SourceOptions& wanted) {
  if (wanted == options()) return;
  workers_.allow(wanted.max_concurrency);
  {
    const std::lock_guard lock(mutex_);
    budget_.set_max_queue(wanted.max_queue);
    if (wanted.max_rate != options().max_rate) budget_.set_rate(rate_of(wanted));
    options_.set(wanted);
    nodes_ = 0;
  }
  take_share();
}

void Dispatcher::take_share() {
  Group& group = around_.group;
  // Zero if that is not known.
  const std::size_t nodes =
      group.is_alone() ? 1 : group.with_member([](const auto& member) { return member.members(); });
  // When the log starts over, its count of the nodes does too.
  constexpr Instant hold = 3000;
  std::unique_lock lock(mutex_);
  const Instant now = timers_.now();
  if (nodes < nodes_ && now - nodes_confirmed_ < hold) return;
  nodes_confirmed_ = now;
  nodes_ = nodes;
  const std::optional<std::size_t>& total = options().max_concurrency_total;
  const std::size_t share = !total ? SIZE_MAX : nodes == 0 ? 1 : *total / nodes;
  limit_.set_most(std::clamp<std::size_t>(share, 1, options().max_concurrency));
  budget_.set_concurrency(limit_.most(), limit_.value());
  release(lock, budget_.resume(now), now);
}

bool Dispatcher::is_backed_up(const Tenant& tenant, Duration wait) {
  const std::lock_guard lock(mutex_);
  const Instant deadline = budget_.next_deadline(tenant.rank());
  const Instant limit = detail::after(deadline, wait);
  return limit != detail::never && limit <= timers_.after(options().timeout);
}

void Dispatcher::tend_queue() {
  std::unique_lock lock(mutex_);
  const Instant now = timers_.now();
  std::vector<Budget::Batch> overdue = budget_.shed(now);
  const std::size_t concurrency = budget_.concurrency();
  const std::optional<std::size_t> max_rate = options().max_rate;
  const bool is_busy = budget_.workers() >= concurrency || !max_rate;
  watched_ = detail::never;
  release(lock, max_rate ? budget_.resume(now) : 0, now);
  for (Budget::Batch& batch : overdue) {
    shed(std::move(batch),
         is_busy ? fmt::format("had all {} of its queries (max_concurrency) busy for {} ms",
                               concurrency, options().timeout.count())
                 : fmt::format("was at {} queries a second (max_rate) for {} ms", *max_rate,
                               options().timeout.count()));
  }
}

// Some have a place further ahead already. A flight runs once however many it has.
void Dispatcher::move_up_needed(Budget::Batch& batch) {
  if (batch.rank != Rank::background) return;
  const auto needed =
      std::ranges::partition(batch.jobs, [](const auto& flight) { return !flight->is_needed(); });
  Loader::Flights unstarted;
  std::ranges::copy_if(needed, std::back_inserter(unstarted),
                       [](const auto& flight) { return !flight->has_started(); });
  batch.jobs.erase(needed.begin(), needed.end());
  enqueue(*batch.cache, std::move(unstarted), batch.cache->rank());
}

void Dispatcher::shed(Budget::Batch batch, const std::string& why) {
  move_up_needed(batch);
  if (batch.rank != Rank::background) warden_.note_shed(batch.jobs.size());
  refuse(*batch.cache, batch.jobs, error(ErrorCode::overloaded, why));
}

void Dispatcher::describe(SourceHealth& health) const {
  const std::lock_guard lock(mutex_);
  health.concurrency = budget_.concurrency();
  health.running = budget_.workers();
  health.waiting = budget_.waiting();
}

void Dispatcher::begin_closing() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const std::vector<Budget::Batch> waiting = budget_.shed(detail::never);
  lock.unlock();
  for (const Budget::Batch& batch : waiting)
    batch.cache->loader.fail(batch.jobs, detail::shutdown_error());
}

detail::SharedError Dispatcher::error(ErrorCode code, const std::string& what) const {
  return std::make_shared<Error>(code, fmt::format("source '{}' {}", name_, what));
}

}  // namespace levee::engine
