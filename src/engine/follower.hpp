#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "engine/dependent.hpp"
#include "follow/feed.hpp"

namespace levee::engine {

/// Takes a source's news to the caches that depend on it, with the proofs that they need to keep
/// serving. If it stalls, the proofs run out and reads go to the source.
class Follower {
 public:
  struct Subscription {
    Dependent* cache;
    std::size_t link;
  };

  /// `on_round` is called often, on the follower's thread.
  Follower(const SourceOptions& options, source::Database& database, Group& group,
           const Clock* clock, std::function<void()> on_round);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() { stop(); }

  [[nodiscard]] follow::Review review(std::span<const follow::Watch> watches) {
    return feed_->review(watches);
  }

  /// For the caches that it has.
  [[nodiscard]] std::vector<std::string> advice();

  /// The feed is first opened by this.
  void add(std::span<const Subscription> subscriptions);
  /// Waits until the feed has taken those in or has failed, so that it will not clear their caches
  /// for that again.
  void await(std::chrono::steady_clock::time_point limit);
  void stop();
  /// After that, only `describe` may be called.
  void retire() {
    stop();
    feed_.reset();
  }

  /// Sets the lag and the trouble.
  void describe(SourceStatus& status) const;

 private:
  void run();
  void spread(const follow::News& news);
  void tend(const follow::News& news);
  /// Of the duties, whoever does them. Requires the mutex.
  [[nodiscard]] std::optional<Instant> oldest_heartbeat() const;

  Group& group_;
  std::function<void()> on_round_;
  std::atomic<bool> is_stopped_{false};
  std::unique_ptr<follow::Feed> feed_;
  /// The thread's own copy of those that the feed has, by the numbers of their watches.
  std::vector<Subscription> watching_;
  std::chrono::steady_clock::time_point next_tending_;

  mutable std::mutex mutex_;
  std::condition_variable has_polled_;
  std::vector<Subscription> subscriptions_;
  std::size_t taken_in_ = 0;
  std::size_t awaited_ = 0;
  /// Its links are duties, which one node does for the group.
  bool is_shared_ = false;
  Duration max_staleness_ = Duration::max();
  std::optional<Instant> complete_as_of_;
  std::string trouble_;
  std::thread thread_;
};

}  // namespace levee::engine
