#pragma once

#include <functional>
#include <memory>
#include <string>

#include <levee/health.hpp>

namespace levee::engine {

/// Takes alerts to the app and to the webhook, each on a thread of its own. Any thread may use it,
/// under any lock.
class Alerts {
 public:
  /// Throws OptionError for a webhook that is no HTTP URL.
  Alerts(std::function<void(const Alert&)> on_alert, std::string webhook);
  Alerts(const Alerts&) = delete;
  Alerts& operator=(const Alerts&) = delete;
  ~Alerts() { close(); }

  void raise(Alert alert);
  /// Gives those that wait a second to go. Later ones are dropped.
  void close();

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace levee::engine
