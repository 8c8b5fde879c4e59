#include "engine/follower.hpp"

#include <algorithm>
#include <utility>

#include "engine/group/courier.hpp"
#include "local/threads.hpp"

namespace levee::engine {
namespace {

const Link& link_of(const Follower::Subscription& subscription) {
  return subscription.cache->links()[subscription.link];
}

bool is_retired(const Follower::Subscription& subscription) {
  return subscription.cache->tier().is_retired();
}

void clear_caches(std::span<const Follower::Subscription> subscriptions, Invalidation::Cause cause,
                  Instant now) {
  std::vector<detail::Space*> spaces;
  for (const auto& [cache, link] : subscriptions) {
    cache->tier().note_clear(cause, now);
    if (detail::Space* space = cache->tier().space()) spaces.push_back(space);
  }
  detail::Space::clear(spaces);
}

}  // namespace

Follower::Follower(const SourceOptions& options, source::Database& database, Group& group,
                   const Clock* clock, std::function<void()> on_round)
    : group_(group),
      on_round_(std::move(on_round)),
      feed_(follow::open(options, database, clock, [this] { return is_stopped_.load(); })) {}

std::vector<std::string> Follower::advice() {
  std::vector<follow::Watch> watches;
  {
    const std::lock_guard lock(mutex_);
    watches.reserve(subscriptions_.size());
    for (const Subscription& each : subscriptions_) watches.push_back(link_of(each).watch);
  }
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
    is_shared_ = subscription.cache->duty(subscription.link) != nullptr;
    max_staleness_ = std::min(max_staleness_, subscription.cache->tier().max_staleness());
    // A feed that tells of no tables clears its caches only once, when it starts.
    if (awaited_ == 0 || !link_of(subscription).watch.table.id.empty())
      awaited_ = subscriptions_.size();
  }
  clear_caches(subscriptions, Invalidation::Cause::doubt, group_.now());
  if (!thread_.joinable()) thread_ = local::start_thread("levee-follow", [this] { run(); });
}

void Follower::await(std::chrono::steady_clock::time_point limit) {
  std::unique_lock lock(mutex_);
  has_polled_.wait_until(lock, limit, [&] {
    if (is_stopped_ || !is_shared_) return taken_in_ >= awaited_ || is_stopped_;
    return oldest_heartbeat() || !trouble_.empty() || !group_.courier()->trouble().empty();
  });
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
  if (std::ranges::all_of(subscriptions_, is_retired)) return;
  if (const auto complete = is_shared_ ? oldest_heartbeat() : complete_as_of_)
    status.lag = Duration(group_.now() - *complete);
  if (!trouble_.empty()) {
    status.trouble = trouble_;
  } else if (taken_in_ == 0 && !subscriptions_.empty() && !is_shared_) {
    status.trouble =
        "the feed has not started; PostgreSQL first waits for open transactions to end";
  } else if (status.lag > max_staleness_) {
    status.trouble = is_shared_ && !group_.courier()->trouble().empty()
                         ? "its commits cannot reach this node while the log is out of reach"
                         : "the feed is behind by more than max_staleness";
  }
}

std::optional<Instant> Follower::oldest_heartbeat() const {
  std::optional<Instant> oldest = detail::never;
  for (const Subscription& each : subscriptions_) {
    if (!is_retired(each)) oldest = std::min(oldest, each.cache->tier().proof.of_link(each.link));
  }
  return oldest;
}

void Follower::run() {
  while (!is_stopped_) {
    for (const std::lock_guard lock(mutex_); watching_.size() < subscriptions_.size();) {
      const Subscription& added = watching_.emplace_back(subscriptions_[watching_.size()]);
      feed_->watch(link_of(added).watch, added.cache->tier().max_staleness());
    }
    const bool is_needed = std::ranges::any_of(
        watching_, [](const Subscription& each) { return each.cache->follows(each.link); });
    if (!is_needed) {
      feed_->close();
      std::this_thread::sleep_for(follow::poll_interval / 2);
    }
    const follow::News news = is_needed ? feed_->poll() : follow::News();
    if (is_stopped_) break;
    spread(news);
  }
  feed_->close();
}

void Follower::spread(const follow::News& news) {
  std::unique_lock lock(mutex_);
  if (news.is_everything)
    clear_caches(subscriptions_,
                 taken_in_ == 0 ? Invalidation::Cause::doubt : Invalidation::Cause::broad_commit,
                 group_.now());
  // Finding keys must leave the other caches time to get their proofs.
  const source::Cancelled late = source::after(std::min(max_staleness_ / 4, Duration(1000)));
  lock.unlock();
  for (const auto& [watch, changed] : news.changes.by_watch()) {
    const auto& [cache, link] = watching_[watch];
    watch >= news.first_new_watch ? cache->doubt(link) : cache->apply(link, changed, late);
  }

  const auto now = std::chrono::steady_clock::now();
  const bool should_tend = news.complete_as_of || now >= next_tending_;
  if (should_tend) next_tending_ = now + follow::poll_interval / 2;
  if (should_tend) tend(news);

  lock.lock();
  if (news.complete_as_of) complete_as_of_ = news.complete_as_of;
  const auto troubled = std::ranges::find_if(
      news.troubles, [&](const auto& each) { return !is_retired(watching_[each.first]); });
  trouble_ = troubled == news.troubles.end() ? news.outage : troubled->second;
  taken_in_ = watching_.size();
  has_polled_.notify_all();
  lock.unlock();
  if (should_tend) on_round_();
}

void Follower::tend(const follow::News& news) {
  std::map<Instant, std::vector<Group::Duty*>> done_up_to;
  for (std::size_t watch = 0; watch < watching_.size(); ++watch) {
    const auto& [cache, link] = watching_[watch];
    const auto heartbeat = news.troubles.contains(watch) ? std::nullopt : news.complete_as_of;
    const std::optional<Instant> proof = cache->tend(link, heartbeat);
    if (proof && cache->duty(link) == nullptr) cache->tier().proof.take_from_link(link, *proof);
    if (heartbeat && cache->duty(link) != nullptr) done_up_to[*proof].push_back(cache->duty(link));
  }
  for (const auto& [moment, duties] : done_up_to) group_.beat(duties, moment);
}

}  // namespace levee::engine
