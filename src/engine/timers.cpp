#include "engine/timers.hpp"

#include <algorithm>
#include <chrono>

#include "local/threads.hpp"

namespace levee::engine {

Timers::Timers(const Clock* clock, const char* name)
    : clock_(clock), thread_(local::start_thread(name, [this] { run(); })) {}

Instant Timers::now() const noexcept {
  if (clock_ != nullptr) return clock_->now().count();
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Instant Timers::after(Duration span) const noexcept {
  return detail::after(now() + (clock_ == nullptr ? 1 : 0), std::max(span, Duration(0)));
}

Timers::Id Timers::add(Instant due, std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  const Id id{due, ++serial_};
  pending_.emplace(id, std::move(action));
  // Most timers are cancelled long before they are due, and should not cost a wake-up.
  if (due < sleeps_until_) wake_.notify_one();
  return id;
}

void Timers::cancel(Id id) {
  std::unique_lock lock(mutex_);
  const auto cancelled = pending_.extract(id);
  lock.unlock();
}

void Timers::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Timers::run() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    const Instant time = now();
    const Instant due = pending_.empty() ? detail::never : pending_.begin()->first.first;
    if (due <= time) {
      std::function<void()> action = std::move(pending_.extract(pending_.begin()).mapped());
      lock.unlock();
      std::exchange(action, nullptr)();
      lock.lock();
    } else {
      // An injected clock can jump at any moment.
      const bool polls = clock_ != nullptr && !pending_.empty();
      sleeps_until_ = due;
      wake_.wait_for(lock, Duration(polls ? 1 : due - time));
    }
  }
}

}  // namespace levee::engine
