#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include <levee/detail/space.hpp>

#include "follow/feed.hpp"

namespace levee::engine {

/// Polls a source's feed, clears its caches when it has changed, and gives them the proof that they
/// need to keep serving. If it stalls, the proofs run out and reads go to the source.
class Follower {
 public:
  /// The feed has been polled once when this returns.
  Follower(std::unique_ptr<follow::Feed> feed, const Clock* clock);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() { stop(); }

  /// Call it before the space's first load.
  void add(detail::Space& space);
  void stop();

 private:
  /// Returns false once stopped.
  bool poll_and_rest(Duration rest);

  std::unique_ptr<follow::Feed> feed_;
  const Clock* clock_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<detail::Space*> spaces_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace levee::engine
