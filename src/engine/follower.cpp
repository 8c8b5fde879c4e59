#include "engine/follower.hpp"

#include <algorithm>
#include <utility>

#include "local/threads.hpp"

namespace levee::engine {
namespace {

const Link& link_of(const Follower::Subscription& subscription) {
  return subscription.cache->links()[subscription.link];
}

void clear_caches(std::span<const Follower::Subscription> subscriptions) {
  std::vector<detail::Space*> spaces;
  for (const auto& [cache, link] : subscriptions) {
    if (detail::Space* space = cache->space()) spaces.push_back(space);
  }
  detail::Space::clear(spaces);
}

}  // namespace

Follower::Follower(const SourceOptions& options, source::Database& database, const Clock* clock,
                   std::function<void()> on_round)
    : clock_(clock),
      on_round_(std::move(on_round)),
      feed_(follow::open(options, database, clock, [this] { return is_stopped_.load(); })) {}

std::vector<std::string> Follower::advice() {
  std::vector<follow::Watch> watches;
  for (const std::lock_guard lock(mutex_); const Subscription& each : subscriptions_)
    watches.push_back(link_of(each).watch);
  std::vector<std::string> advice =
      watches.empty() ? std::vector<std::string>() : review(watches).advice;
  SourceStatus status;
  describe(status);
  if (!status.trouble.empty()) advice.push_back(status.trouble);
  return advice;
}

void Follower::add(std::span<const Subscription> subscriptions) {
  const std::lock_guard lock(mutex_);
  if (is_stopped_) return;
  for (const Subscription& subscription : subscriptions) {
    subscriptions_.push_back(subscription);
    max_staleness_ = std::min(max_staleness_, subscription.cache->max_staleness());
    // A feed that tells of no tables clears its caches only once, when it starts.
    if (awaited_ == 0 || !link_of(subscription).watch.table.id.empty())
      awaited_ = subscriptions_.size();
  }
  clear_caches(subscriptions);
  if (!thread_.joinable()) thread_ = local::start_thread("levee-follow", [this] { run(); });
}

void Follower::await(std::chrono::steady_clock::time_point limit) {
  std::unique_lock lock(mutex_);
  has_polled_.wait_until(lock, limit, [&] { return taken_in_ >= awaited_ || is_stopped_; });
}

void Follower::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  has_polled_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Follower::describe(SourceStatus& status) const {
  const std::lock_guard lock(mutex_);
  if (complete_as_of_) status.lag = Duration(detail::read_clock(clock_) - *complete_as_of_);
  if (!trouble_.empty()) {
    status.trouble = trouble_;
  } else if (taken_in_ == 0 && !subscriptions_.empty()) {
    status.trouble =
        "the feed has not started; PostgreSQL first waits for open transactions to end";
  } else if (status.lag > max_staleness_) {
    status.trouble = "the feed is behind by more than max_staleness";
  }
}

void Follower::run() {
  while (!is_stopped_) {
    for (const std::lock_guard lock(mutex_); watching_.size() < subscriptions_.size();) {
      const Subscription& added = watching_.emplace_back(subscriptions_[watching_.size()]);
      feed_->watch(link_of(added).watch, added.cache->max_staleness());
    }
    const follow::News news = feed_->poll();
    if (is_stopped_) break;
    spread(news);
  }
  feed_->close();
}

void Follower::spread(const follow::News& news) {
  std::unique_lock lock(mutex_);
  if (news.is_everything) clear_caches(subscriptions_);
  // Finding keys must leave the other caches time to get their proofs.
  const source::Cancelled late = source::after(std::min(max_staleness_ / 4, Duration(1000)));
  lock.unlock();
  for (const auto& [watch, changed] : news.changes.by_watch()) {
    watching_[watch].cache->apply(watching_[watch].link, changed, late);
  }

  const auto now = std::chrono::steady_clock::now();
  const bool should_tend = news.complete_as_of || now >= next_tending_;
  if (should_tend) next_tending_ = now + follow::poll_interval / 2;
  for (std::size_t watch = 0; should_tend && watch < watching_.size(); ++watch) {
    watching_[watch].cache->tend(
        watching_[watch].link, news.troubles.contains(watch) ? std::nullopt : news.complete_as_of);
  }

  lock.lock();
  if (news.complete_as_of) complete_as_of_ = news.complete_as_of;
  trouble_ = news.troubles.empty() ? news.outage : news.troubles.begin()->second;
  if (std::exchange(taken_in_, watching_.size()) != watching_.size()) has_polled_.notify_all();
  lock.unlock();
  if (should_tend) on_round_();
}

}  // namespace levee::engine
