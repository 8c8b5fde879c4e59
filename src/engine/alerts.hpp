#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include <levee/health.hpp>

#include "engine/insight/journal.hpp"

namespace levee::engine {

/// Takes alerts to the app and to the webhook, each on a thread of its own. Any thread may use it,
/// under any lock.
class Alerts {
 public:
  /// Throws OptionError for a webhook that is no HTTP URL.
  static void check_webhook(const std::string& webhook);

  Alerts(std::function<void(const Alert&)> on_alert, std::string webhook);
  Alerts(const Alerts&) = delete;
  Alerts& operator=(const Alerts&) = delete;
  ~Alerts() { close(); }

  void set_webhook(std::string webhook);
  void raise(Alert alert);
  /// It has every alert.
  [[nodiscard]] Journal& journal() { return journal_; }
  /// Gives those that wait a second to go. Later ones are dropped.
  void close();

 private:
  class State;
  std::shared_ptr<State> state_;
  Journal journal_;
  std::mutex mutex_;
  std::string webhook_;
};

}  // namespace levee::engine
