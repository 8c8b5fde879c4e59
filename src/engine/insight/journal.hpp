#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include <levee/health.hpp>

#include "engine/timers.hpp"

namespace levee::engine {

/// What has lately happened to a node. Any thread may use it, under any lock.
class Journal {
 public:
  static constexpr std::size_t most = 100;

  struct Line {
    std::uint64_t serial;
    /// As `calendar_time`.
    Duration time;
    Level level;
    std::string text;
  };

  void add(Level level, std::string_view text) {
    constexpr std::size_t longest = 500;
    const std::lock_guard lock(mutex_);
    if (lines_.size() == most) lines_.pop_back();
    lines_.push_front({++serial_, calendar_time(), level, std::string(text.substr(0, longest))});
  }

  /// Newest first.
  [[nodiscard]] std::vector<Line> latest(std::size_t count) const {
    const std::lock_guard lock(mutex_);
    return {lines_.begin(),
            lines_.begin() + static_cast<std::ptrdiff_t>(std::min(count, lines_.size()))};
  }

 private:
  mutable std::mutex mutex_;
  std::deque<Line> lines_;
  std::uint64_t serial_ = 0;
};

}  // namespace levee::engine
