#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <levee/clock.hpp>

namespace levee::engine {

using detail::Instant;

/// The keys that are hot now. Any thread may use it, under any lock.
class HotList {
 public:
  static constexpr std::size_t most = 10'000;

  struct Change {
    std::string key;
    bool is_hot;
  };

  /// It lengthens a key's time, or with one that has passed ends it.
  void set(const std::string& key, Instant until, Instant now) {
    const std::lock_guard lock(mutex_);
    const auto found = until_.find(key);
    if (found != until_.end()) {
      found->second = until > now ? std::max(found->second, until) : 0;
      next_end_ = std::min(next_end_, found->second);
    } else if (until > now && until_.size() < most) {
      until_.emplace(key, until);
      next_end_ = std::min(next_end_, until);
      changes_.push_back({key, true});
      size_ = until_.size();
    }
  }

  /// Zero if it is not hot.
  [[nodiscard]] Instant until(std::string_view key) const {
    if (size_ == 0) return 0;
    const std::shared_lock lock(mutex_);
    const auto found = until_.find(key);
    return found == until_.end() ? 0 : found->second;
  }
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] std::vector<std::string> keys(Instant now) const {
    const std::shared_lock lock(mutex_);
    std::vector<std::string> keys;
    for (const auto& [key, until] : until_) {
      if (now < until) keys.push_back(key);
    }
    return keys;
  }

  /// Ends those whose time is up, and returns what has changed since the last call.
  std::vector<Change> take_changes(Instant now) {
    const std::lock_guard lock(mutex_);
    if (now >= next_end_) {
      next_end_ = detail::never;
      std::erase_if(until_, [&](const auto& each) {
        now < each.second ? void(next_end_ = std::min(next_end_, each.second))
                          : changes_.push_back({each.first, false});
        return now >= each.second;
      });
      size_ = until_.size();
    }
    return std::exchange(changes_, {});
  }

 private:
  mutable std::shared_mutex mutex_;
  std::map<std::string, Instant, std::less<>> until_;
  std::vector<Change> changes_;
  Instant next_end_ = detail::never;
  std::atomic<std::size_t> size_{0};
};

}  // namespace levee::engine
