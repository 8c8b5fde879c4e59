#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace levee::source {

/// Connections that are kept for their next use. Any thread may use it.
template <class Connection>
class Idlers {
 public:
  /// If there is none, it makes one from `arguments`.
  std::unique_ptr<Connection> take(const auto&... arguments) {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Connection>(arguments...);
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  void give_back(std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex_);
    if (idle_.size() < most_) idle_.push_back(std::move(connection));
  }

  void keep(std::size_t count) {
    const std::lock_guard lock(mutex_);
    most_ = count;
    idle_.resize(std::min(idle_.size(), count));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::size_t most_ = SIZE_MAX;
};

}  // namespace levee::source
