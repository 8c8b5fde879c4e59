#include "engine/set_up.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "engine/fingerprint.hpp"
#include "engine/source.hpp"
#include "engine/upkeep/key_lister.hpp"
#include "engine/validate.hpp"
#include "local/threads.hpp"

namespace levee::engine {
namespace {

struct Linked {
  Cache* cache;
  Links links;
};

void add_new(std::vector<std::string>& list, const std::vector<std::string>& items) {
  for (const std::string& item : items) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
  }
}

/// Throws what the source lacks in order to serve and follow these.
void require_ready(Source& source, const std::vector<Linked>& linked) {
  std::vector<std::string> needs;
  std::vector<follow::Watch> watches;
  for (const auto& [cache, links] : linked) {
    if (cache->source == &source) add_new(needs, links.needs);
    for (const Link& link : links.links) {
      if (link.source == &source) watches.push_back(link.watch);
    }
  }
  const bool can_serve = needs.empty();
  try {
    if (!watches.empty()) add_new(needs, source.follower()->review(watches).needs);
  } catch (const source::Unreachable&) {  // NOLINT(bugprone-empty-catch): the feed will say
  }
  if (needs.empty()) return;
  throw OptionError(fmt::format("the database is not ready{}:\n  - {}",
                                can_serve ? " to be followed" : "", fmt::join(needs, "\n  - ")),
                    {can_serve ? "follow" : "url"});
}

void subscribe(std::vector<Linked> linked) {
  std::map<Follower*, std::vector<Follower::Subscription>> by_follower;
  for (auto& [cache, links] : linked) {
    cache->advice = std::move(links.advice);
    if (!cache->has_feeds) continue;
    for (std::size_t i = 0; i < links.links.size(); ++i) {
      by_follower[links.links[i].source->follower()].push_back({cache->dependent.get(), i});
    }
    cache->dependent->link(std::move(links.links), cache->fingerprint);
  }
  for (const auto& [follower, subscriptions] : by_follower) follower->add(subscriptions);
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  for (const auto& [follower, subscriptions] : by_follower) follower->await(limit);
}

}  // namespace

void SetUp::add(std::span<Cache* const> caches) {
  for (Cache* cache : caches) equip(*cache);
  std::vector<Delay> delays = link(caches, true);
  {
    const std::lock_guard lock(mutex_);
    std::ranges::move(delays, std::back_inserter(delays_));
    if (!delays_.empty() && !thread_.joinable() && !is_stopped_) {
      thread_ = local::start_thread("levee-set-up", [this] { keep_trying(); });
    }
  }
  report_delays();
}

void SetUp::require_done() {
  const std::lock_guard lock(mutex_);
  if (!delays_.empty()) throw OptionError(delays_.front().reason);
}

void SetUp::forget_retired() {
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(delays_, [](const Delay& delay) { return delay.cache->tier->is_retired(); });
  }
  report_delays();
}

void SetUp::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void SetUp::equip(Cache& cache) const {
  const std::vector<Source*> feeds = feeds_of(request_for(cache));
  cache.has_feeds = !feeds.empty();
  cache.is_private = std::ranges::count(feeds, nullptr, &Source::server) > 0;
  cache.fingerprint = fingerprint_of(cache.name, cache.options, [&](const std::string& name) {
    return sources_.contains(name) ? sources_.at(name)->options() : SourceOptions();
  });
  cache.tier =
      std::make_unique<LocalTier>(cache.name, cache.options.max_staleness, !group_.is_alone());
  cache.dependent = std::make_unique<Dependent>(*cache.tier, group_, cache.is_aside);
  if (cache.is_aside) {
    cache.tier->on_event = [&cache](const Event& event) {
      if (cache.keeper != nullptr) cache.keeper->hear(event, cache.dependent->follows_any());
    };
  }
  // With no feed to wait for, it need not wait for its database either.
  if (!cache.has_feeds) cache.dependent->link({}, cache.fingerprint);
}

LinkRequest SetUp::request_for(const Cache& cache) const {
  return {cache.options, *cache.source, cache.query.get(), cache.parts,
          [this](const std::string& name) {
            const auto found = sources_.find(name);
            return found == sources_.end() ? nullptr : found->second;
          }};
}

std::vector<SetUp::Delay> SetUp::link(std::span<Cache* const> caches, bool is_first_try) {
  std::vector<Linked> linked;
  std::vector<Delay> delays;
  for (Cache* cache : caches) {
    bool is_unreachable = false;
    try {
      within("cache", cache->name, [&] {
        try {
          Links links = make_links(request_for(*cache));
          if (cache->query) add_new(links.needs, cache->query->needs());
          if (std::string why = links.needs.empty() ? check_key_sources(*cache) : ""; !why.empty())
            links.advice.push_back(std::move(why));
          linked.push_back({cache, std::move(links)});
        } catch (const source::Unreachable& error) {
          is_unreachable = true;
          throw OptionError(error.what(), {"source"});
        }
      });
    } catch (const OptionError& error) {
      if (is_first_try && !is_unreachable) throw;
      delays.push_back({cache, error});
    }
  }
  // Later there is nobody to throw to. Loads and feeds then say what they lack themselves.
  for (const auto& named : sources_) {
    if (is_first_try) within("source", named.first, [&] { require_ready(*named.second, linked); });
  }
  for (Cache* cache : caches) {
    if (is_first_try) group_.add(*cache->tier);
  }
  subscribe(std::move(linked));
  return delays;
}

void SetUp::keep_trying() {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, Duration(500), [&] { return is_stopped_; })) {
    // A reload takes the two in the other order.
    const std::unique_lock turn(trying_, std::try_to_lock);
    if (delays_.empty() || !turn) continue;
    std::vector<Cache*> caches(delays_.size());
    std::ranges::transform(delays_, caches.begin(), &Delay::cache);
    lock.unlock();
    std::vector<Delay> still = link(caches, false);
    lock.lock();
    delays_.erase(delays_.begin(), delays_.begin() + std::ssize(caches));
    delays_.insert(delays_.begin(), still.begin(), still.end());
    if (is_stopped_) return;
    lock.unlock();
    report_delays();
    lock.lock();
  }
}

void SetUp::report_delays() {
  std::map<Source*, std::string> troubles;
  for (const auto& [name, source] : sources_) troubles[source];
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [cache, reason] : delays_) {
      if (std::string& trouble = troubles[cache->source]; trouble.empty()) trouble = reason.what();
    }
  }
  for (auto& [source, trouble] : troubles) source->set_trouble(std::move(trouble));
}

}  // namespace levee::engine
