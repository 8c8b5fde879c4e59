#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include <levee/options.hpp>

namespace levee::engine {

using OnStatus = std::function<void(const SourceStatus&)>;

/// Tells the app each time that one thing's trouble changes. Any thread may use it.
class Reporter {
 public:
  explicit Reporter(OnStatus on_status) : on_status_(std::move(on_status)) {}

  template <class Status>
  void report(Status current) {
    if (!on_status_) return;
    const std::lock_guard lock(mutex_);
    const SourceStatus status = current();
    if (std::exchange(trouble_, status.trouble) == status.trouble) return;
    try {
      on_status_(status);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the node must go on
    }
  }

 private:
  OnStatus on_status_;
  std::mutex mutex_;
  std::string trouble_;
};

}  // namespace levee::engine
