#include "engine/follower.hpp"

#include <utility>

#include "local/threads.hpp"

namespace levee::engine {

Follower::Follower(std::unique_ptr<follow::Feed> feed, const Clock* clock)
    : feed_(std::move(feed)), clock_(clock) {
  poll_and_rest(Duration(0));
  thread_ = local::start_thread("levee-follow", [this] {
    constexpr Duration interval(20);
    while (poll_and_rest(interval)) {
    }
  });
}

void Follower::add(detail::Space& space) {
  const std::lock_guard lock(mutex_);
  spaces_.push_back(&space);
}

void Follower::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

bool Follower::poll_and_rest(Duration rest) {
  using enum follow::Feed::News;
  // The answer says nothing of commits after the question was asked.
  const detail::Instant asked = detail::read_clock(clock_);
  const follow::Feed::News news = feed_->poll();

  std::unique_lock lock(mutex_);
  if (news == changed) detail::Space::clear(spaces_);
  if (news != unknown) {
    for (detail::Space* space : spaces_) space->prove(asked);
  }
  return !wake_.wait_for(lock, rest, [&] { return stopped_; });
}

}  // namespace levee::engine
