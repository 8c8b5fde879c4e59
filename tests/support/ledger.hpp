#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace levee::test {

/// Checks reads against the promise Fresh. Each key's value is a version that only rises. Times are
/// microseconds on one clock. Any thread may use it.
class Ledger {
 public:
  using Time = std::int64_t;
  static constexpr int every_node = -1;

  /// A read on `node` that starts after `from` must get at least `version`.
  void promise(const std::string& key, std::int64_t version, int node, Time from) {
    const std::lock_guard lock(mutex_);
    // Only promises that no earlier one implies are kept, so versions rise with time.
    auto& due = promises_[{key, node}];
    if (least_in(due, from + 1) >= version) return;
    auto later = std::next(due.insert_or_assign(from, version).first);
    while (later != due.end() && later->second <= version) later = due.erase(later);
  }

  /// An invalidation that was made after `version` was committed has been acknowledged.
  void acknowledge(const std::string& key, std::int64_t version, int node, Time now,
                   Time max_staleness) {
    promise(key, version, node, now);
    promise(key, version, every_node, now + max_staleness);
  }

  /// What is wrong with a read, if anything.
  [[nodiscard]] std::optional<std::string> check(const std::string& key, std::int64_t version,
                                                 int node, Time start) {
    const std::lock_guard lock(mutex_);
    const std::int64_t least = std::max(least_in(promises_[{key, node}], start),
                                        least_in(promises_[{key, every_node}], start));
    if (version >= least) return std::nullopt;
    return "node " + std::to_string(node) + " read version " + std::to_string(version) + " of " +
           key + " at " + std::to_string(start) + ", when " + std::to_string(least) + " was due";
  }

 private:
  static std::int64_t least_in(const std::map<Time, std::int64_t>& due, Time start) {
    const auto later = due.lower_bound(start);
    return later == due.begin() ? 0 : std::prev(later)->second;
  }

  std::mutex mutex_;
  std::map<std::pair<std::string, int>, std::map<Time, std::int64_t>> promises_;
};

}  // namespace levee::test
