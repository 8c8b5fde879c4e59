#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include <levee/health.hpp>

namespace levee::engine {

/// A cache's largest values, as they were when last loaded. Any thread may use it.
class BigValues {
 public:
  /// Keys go by their hashes.
  void add(std::uint64_t key, BigValue value) {
    constexpr std::size_t most = 100;
    const std::lock_guard lock(mutex_);
    values_[key] = std::move(value);
    if (values_.size() > most) {
      values_.erase(std::ranges::min_element(values_, {},
                                             [](const auto& each) { return each.second.bytes; }));
    }
    has_had_any_ = true;
  }

  void remove(std::uint64_t key) {
    if (!has_had_any_) return;
    const std::lock_guard lock(mutex_);
    values_.erase(key);
  }

  [[nodiscard]] std::vector<BigValue> largest_first() const {
    const std::lock_guard lock(mutex_);
    std::vector<BigValue> list;
    list.reserve(values_.size());
    for (const auto& [key, value] : values_) list.push_back(value);
    std::ranges::sort(list, std::greater(), &BigValue::bytes);
    return list;
  }

 private:
  std::atomic<bool> has_had_any_{false};
  mutable std::mutex mutex_;
  std::map<std::uint64_t, BigValue> values_;
};

}  // namespace levee::engine
