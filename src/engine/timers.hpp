#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <levee/clock.hpp>

namespace levee::engine {

using detail::Instant;

/// Since 1970, on the system's clock.
inline Duration calendar_time() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch());
}

/// Calls functions at set times, on a thread of its own. They must be quick.
class Timers {
 public:
  using Id = std::pair<Instant, std::uint64_t>;

  /// `clock` is null for the system's.
  explicit Timers(const Clock* clock, const char* name = "levee-timers");
  Timers(const Timers&) = delete;
  Timers& operator=(const Timers&) = delete;
  ~Timers() { stop(); }

  [[nodiscard]] Instant now() const noexcept;
  /// The first instant by which `span` has surely passed.
  [[nodiscard]] Instant after(Duration span) const noexcept;

  Id add(Instant due, std::function<void()> action);
  /// Does not wait for an action that has started.
  void cancel(Id id);
  /// No action runs after this has returned.
  void stop();

 private:
  void run();

  const Clock* clock_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::map<Id, std::function<void()>> pending_;
  std::uint64_t serial_ = 0;
  Instant sleeps_until_ = 0;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace levee::engine
