#pragma once

#include <csignal>

#include <levee/clock.hpp>

namespace levee::cli {

/// Sets the process up to run a server: open files are raised to their hard limit, SIGPIPE is
/// ignored, and requests to stop are held until asked for. Make it before any thread starts.
class Service {
 public:
  /// What SIGHUP asks for.
  enum class Hangup : bool { stop, reload };

  explicit Service(Hangup hangup = Hangup::stop);

  /// False if it is a request to stop.
  [[nodiscard]] bool await_reload() const;
  /// Whether a request to stop came within `time`.
  [[nodiscard]] bool stops_within(Duration time) const;

 private:
  sigset_t stop_signals_{};
  sigset_t all_signals_{};
};

}  // namespace levee::cli
