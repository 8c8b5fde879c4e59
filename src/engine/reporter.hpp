#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include <levee/options.hpp>

namespace levee::engine {

using OnStatus = std::function<void(const SourceStatus&)>;

inline std::string sentence_of(const SourceStatus& status) {
  const std::string subject =
      status.name == "[shared]" ? "the shared tier" : "source '" + status.name + "'";
  return subject + (status.trouble.empty() ? " is well again" : ": " + status.trouble);
}

/// Tells the app each time that one thing's trouble changes. Any thread may use it.
class Reporter {
 public:
  explicit Reporter(OnStatus on_status) : on_status_(std::move(on_status)) {}

  template <class Status>
  void report(Status current) {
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
