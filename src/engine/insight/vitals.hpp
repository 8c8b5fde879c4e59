#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <levee/health.hpp>

#include "engine/insight/pulse.hpp"
#include "engine/timers.hpp"

namespace levee::engine {

struct Cache;
class Engine;

/// What a server in front of the engine has done since it started.
struct Front {
  std::uint64_t connections = 0;
  std::uint64_t refused_connections = 0;
  std::uint64_t commands = 0;
  std::uint64_t passed = 0;
  std::uint64_t copied = 0;
};

/// Takes a node's pulse each second and, in a group, posts that and its state for any node's
/// dashboard. The larger the group, the less often each node posts. Any thread may use it.
class Vitals {
 public:
  static constexpr std::chrono::seconds history{300};

  /// Between two posts of a node's state.
  static constexpr std::chrono::seconds longest_period{600};
  /// Of both kinds of note.
  static constexpr int format = 1;

  struct Beat {
    /// Its end, as `calendar_time`.
    Duration time{0};
    Duration span{0};
    Pulse pulse{};
  };

  explicit Vitals(Engine& engine);

  /// A node that stands alone needs it only for its own dashboard.
  void start();
  /// Tells the group that the node has left.
  void close();

  /// `address` is the server's, and goes into the node's name. Null ends the calls.
  void set_front(const std::string& address, std::function<Front()> front);
  [[nodiscard]] std::optional<Front> front() const;

  [[nodiscard]] std::vector<Beat> beats() const;
  /// The node's state as JSON, as it posts it but with that many events.
  [[nodiscard]] std::string state(std::size_t events) const;
  /// How long a pulse may take to be posted.
  [[nodiscard]] Duration pulse_period() const;
  /// How far the log's clock is ahead of this node's calendar.
  [[nodiscard]] Duration log_clock_ahead() const;

 private:
  void schedule();
  void tick();
  Pulse take_pulse(double seconds_passed);
  void post_pulse(const Beat& beat);
  void post_state();
  [[nodiscard]] std::size_t members() const;

  Engine& engine_;
  const Duration started_ = calendar_time();
  std::once_flag is_started_;

  mutable std::mutex mutex_;
  std::string name_;
  std::function<Front()> front_;
  std::deque<Beat> beats_;
  /// Of the last second.
  std::map<const Cache*, Pulse> rates_;
  Duration state_period_ = std::chrono::seconds(1);

  // These are its thread's.
  Duration last_tick_ = started_;
  std::map<const Cache*, Pulse> cache_totals_;
  /// The last totals of the caches that a reload has taken away.
  Pulse retired_;
  Pulse totals_;
  Beat unposted_;
  Duration state_due_in_{0};
  std::size_t state_bytes_ = 0;
  bool has_posted_ = false;
  Level level_ = Level::healthy;

  std::optional<Timers> ticks_;
};

}  // namespace levee::engine
