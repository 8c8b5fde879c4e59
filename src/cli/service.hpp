#pragma once

#include <csignal>

#include <levee/clock.hpp>

namespace levee::cli {

/// Sets the process up to run a server: open files are raised to their hard limit, SIGPIPE is
/// ignored, and requests to stop are held until asked for. Make it before any thread starts.
class Service {
 public:
  Service();

  void wait_for_stop() const;
  /// Whether a request to stop came within `time`.
  [[nodiscard]] bool stops_within(Duration time) const;

 private:
  sigset_t stop_signals_{};
};

}  // namespace levee::cli
