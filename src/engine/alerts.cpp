#include "engine/alerts.hpp"

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "local/worker_pool.hpp"
#include "net/host.hpp"
#include "source/http/client.hpp"
#include "source/url.hpp"
#include "text/json.hpp"

namespace levee::engine {
namespace {

std::string webhook_body(const Alert& alert) {
  return text::dump({{"text", alert.text},
                     {"level", to_string(alert.level)},
                     {"source", alert.source},
                     {"cache", alert.cache},
                     {"host", net::host_name()}});
}

}  // namespace

/// One thread and a queue of bounded length.
class AlertQueue {
 public:
  explicit AlertQueue(const char* name) : thread_(name, 1) {}

  /// `task` must keep this alive.
  void post(std::function<void()> task) {
    constexpr std::size_t most_waiting = 1000;
    if (waiting_ >= most_waiting) return;
    ++waiting_;
    thread_.post([this, task = std::move(task)] {
      --waiting_;
      task();
    });
  }
  void close() { thread_.close(); }

 private:
  std::atomic<std::size_t> waiting_{0};
  local::WorkerPool thread_;
};

/// The threads have a share in it, since the app may drop its node when it is called.
class Alerts::State : public std::enable_shared_from_this<State> {
 public:
  explicit State(std::function<void(const Alert&)> on_alert) : on_alert_(std::move(on_alert)) {}

  void raise(Alert alert, const std::string& webhook) {
    if (gives_up_.load() != Time::max()) return;
    if (!webhook.empty())
      to_webhook_.post([self = shared_from_this(), alert, webhook] { self->send(alert, webhook); });
    tell_app(std::move(alert));
  }

  void close() {
    gives_up_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    to_webhook_.close();
    to_app_.close();
  }

 private:
  using Time = std::chrono::steady_clock::time_point;

  void tell_app(Alert alert) {
    if (!on_alert_) return;
    to_app_.post([self = shared_from_this(), alert = std::move(alert)] {
      try {
        self->on_alert_(alert);
      } catch (...) {  // NOLINT(bugprone-empty-catch): the node must go on
      }
    });
  }

  void send(const Alert& alert, const std::string& webhook) {
    constexpr int most_tries = 3;
    std::string why;
    for (int tries = 0; tries < most_tries; ++tries) {
      std::this_thread::sleep_for(Duration(gives_up_.load() == Time::max() ? 200 * tries : 0));
      why = try_to_send(alert, webhook);
      if (why.empty()) return;
    }
    tell_app({.level = Level::warning, .text = "the webhook did not take an alert: " + why});
  }

  /// Returns why not. The URL is a secret, and stays out of that.
  std::string try_to_send(const Alert& alert, const std::string& webhook) try {
    const source::Cancelled is_late = source::after(std::chrono::seconds(5));
    const long status =
        source::http::Client({.headers = {{"Content-Type", "application/json"}}})
            .post(webhook, webhook_body(alert),
                  [&] { return is_late() || std::chrono::steady_clock::now() > gives_up_.load(); })
            .status;
    return status / 100 == 2 ? "" : fmt::format("it answered with status {}", status);
  } catch (const std::exception& error) {
    return error.what();
  }

  std::function<void(const Alert&)> on_alert_;
  std::atomic<Time> gives_up_{Time::max()};
  AlertQueue to_app_{"levee-alerts"};
  AlertQueue to_webhook_{"levee-webhook"};
};

Alerts::Alerts(std::function<void(const Alert&)> on_alert, std::string webhook)
    : webhook_(std::move(webhook)) {
  check_webhook(webhook_);
  state_ = std::make_shared<State>(std::move(on_alert));
}

void Alerts::check_webhook(const std::string& webhook) {
  if (!webhook.empty() && source::find_kind(webhook) != source::Kind::http)
    throw OptionError("webhook must be an http:// or https:// URL", {"server", "webhook"});
}

void Alerts::set_webhook(std::string webhook) {
  const std::lock_guard lock(mutex_);
  webhook_ = std::move(webhook);
}

void Alerts::raise(Alert alert) {
  journal_.add(alert.level, alert.text);
  std::unique_lock lock(mutex_);
  const std::string webhook = webhook_;
  lock.unlock();
  state_->raise(std::move(alert), webhook);
}

void Alerts::close() { state_->close(); }

}  // namespace levee::engine
