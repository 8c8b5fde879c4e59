#include "engine/group/shared_tier.hpp"

#include <utility>

#include "engine/group/courier.hpp"
#include "local/flight.hpp"

namespace levee::engine {
namespace {

using coherence::Claim;
using Next = Claim::Next;

}  // namespace

/// A claim whose key is being loaded. It lives in the flight.
class SharedTier::Lease {
 public:
  Lease(SharedTier& tier, Client& owner, const local::Flight& holder, Claim granted, Instant limit)
      : cache(owner), flight(holder), claim(std::move(granted)), renew_until(limit), tier_(tier) {
    const std::lock_guard lock(tier_.mutex_);
    tier_.leases_.insert(this);
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    const std::lock_guard lock(tier_.mutex_);
    tier_.leases_.erase(this);
    if (auto swap = claim.release()) tier_.post(std::move(*swap));
  }

  Client& cache;
  const local::Flight& flight;
  /// Under the tier's lock.
  Claim claim;
  Instant renew_until;
  bool is_new = true;

 private:
  SharedTier& tier_;
};

SharedTier::SharedTier(Group& group, const SharedOptions& options)
    : group_(group),
      timeout_(options.timeout),
      store_(shared::open(options)),
      sweeper_(
          store_->partitions(), [this](std::string_view key) { return store_->partition_of(key); },
          std::chrono::seconds(1)) {
  group.courier()->every_round([this] { tend(); });
}

void SharedTier::look_up(Client& cache, Flights flights) {
  constexpr std::size_t most_in_a_round = 256;
  const LocalTier& tier = cache.local_tier();
  const Instant now = group_.now();
  if (!tier.good_proof(now)) return cache.load(std::move(flights));
  for (std::size_t next = 0; next < flights.size();) {
    const auto round = std::make_shared<Round>(cache);
    round->misses.reserve(std::min(most_in_a_round, flights.size() - next));
    for (; next < flights.size() && round->misses.size() < most_in_a_round; ++next) {
      Claim claim(tier.name(), tier.id_of(flights[next]->key()), cache.fingerprint(),
                  random_number(), detail::after(now, cache.load_time()));
      round->misses.push_back({std::move(flights[next]), std::move(claim)});
    }
    get(round);
  }
}

void SharedTier::look_at(const std::string& cache, const std::string& id, std::uint64_t fingerprint,
                         std::function<void(const Sighting&)> done) {
  store_->get({coherence::store_key(cache, id)},
              [=, this, done = std::move(done)](const std::vector<shared::Found>& found) {
                const coherence::Subject key = coherence::key_subject(cache, id);
                Sighting seen{found[0].has_failed, coherence::Item::decode(found[0].item, key)};
                if (seen.item && seen.item->fingerprint != fingerprint) seen.item.reset();
                group_.with_member([&](const coherence::Member& member) {
                  if (!seen.item) return;
                  const std::uint64_t now = member.clock(group_.now());
                  seen.is_valid = member.valid_until(*seen.item, coherence::cache_subject(cache),
                                                     key, found[0].mark) > now;
                  seen.age = Duration(now - std::min(now, seen.item->loaded));
                  seen.life_left = Duration(seen.item->expires - now);
                });
                done(seen);
              });
}

bool SharedTier::suspend(const std::shared_ptr<Round>& round) {
  // Past this, the sources' own queues decide what is shed.
  constexpr std::size_t most_waiting = 200'000;
  std::unique_lock lock(mutex_);
  if (!is_closed_ && waiting_keys_ < most_waiting) {
    waiting_keys_ += round->misses.size();
    return rounds_.insert(round).second;
  }
  lock.unlock();
  load(round->cache, std::move(round->misses));
  return false;
}

bool SharedTier::resume(const std::shared_ptr<Round>& round) {
  const std::lock_guard lock(mutex_);
  if (rounds_.erase(round) == 0) return false;
  waiting_keys_ -= round->misses.size();
  return true;
}

void SharedTier::get(const std::shared_ptr<Round>& round) {
  if (!suspend(round)) return;
  {
    const std::lock_guard lock(mutex_);
    unsent_.push_back(round);
  }
  send_gets();
}

void SharedTier::send_gets() {
  for (std::unique_lock lock(mutex_); const auto round = next_get(); lock.lock()) {
    std::vector<std::string> keys;
    keys.reserve(round->misses.size());
    for (const Miss& miss : round->misses) keys.push_back(miss.claim.key());
    lock.unlock();
    store_->get(std::move(keys),
                [this, round](const std::vector<shared::Found>& found) { take_get(round, found); });
  }
}

std::shared_ptr<SharedTier::Round> SharedTier::next_get() {
  if (is_closed_ || unsent_.empty()) return nullptr;
  std::shared_ptr<Round> round = unsent_.front();
  const std::size_t each = round->cache.item_bytes_;
  if (bytes_asked_ > 0 && bytes_asked_ + each > most_bytes_asked) return nullptr;
  const std::size_t room = std::max<std::size_t>(1, (most_bytes_asked - bytes_asked_) / each);
  if (std::vector<Miss>& all = round->misses; room < all.size()) {
    const auto first = all.end() - static_cast<std::ptrdiff_t>(room);
    round = std::make_shared<Round>(round->cache, std::vector<Miss>(), round->pause);
    std::move(first, all.end(), std::back_inserter(round->misses));
    all.erase(first, all.end());
    rounds_.insert(round);
  } else {
    unsent_.pop_front();
  }
  bytes_asked_ += round->bytes_asked = each * round->misses.size();
  return round;
}

void SharedTier::take_get(const std::shared_ptr<Round>& round,
                          const std::vector<shared::Found>& found) {
  constexpr std::size_t overhead = 64;
  std::size_t bytes = 0;
  for (const shared::Found& one : found) bytes += overhead + one.item.size();
  const bool has_failed =
      store_->partitions() == 1 && std::ranges::all_of(found, &shared::Found::has_failed);
  const Instant now = group_.now();
  std::vector<std::shared_ptr<Round>> given_up;
  {
    const std::lock_guard lock(mutex_);
    bytes_asked_ -= round->bytes_asked;
    std::size_t& estimate = round->cache.item_bytes_;
    estimate = std::max(bytes / found.size(), estimate / 8);
    // Those in line would otherwise time out one after another.
    for (; !is_closed_ && !unsent_.empty() &&
           (has_failed || unsent_.front()->misses.front().claim.is_overdue(now));
         unsent_.pop_front())
      given_up.push_back(unsent_.front());
  }
  send_gets();
  if (resume(round)) take(*round, found);
  for (const auto& each : given_up) {
    if (resume(each)) load(each->cache, std::move(each->misses));
  }
}

void SharedTier::swap(const std::shared_ptr<Round>& round) {
  std::vector<coherence::Swap> leases;
  leases.reserve(round->misses.size());
  for (const Miss& miss : round->misses) leases.push_back(miss.claim.swap());
  if (leases.empty() || !suspend(round)) return;
  store_->swap(std::move(leases), [this, round](const std::vector<shared::Found>& found) {
    if (resume(round)) take(*round, found);
  });
}

void SharedTier::take(Round& round, const std::vector<shared::Found>& found) {
  constexpr Duration longest_pause(16);
  Client& cache = round.cache;
  detail::Space& space = *cache.local_tier().space();
  const coherence::Subject subject = coherence::cache_subject(cache.local_tier().name());
  std::vector<Next> steps;
  std::vector<Instant> newer_than;
  std::optional<Instant> proof;
  Instant clock_ahead = 0;
  std::uint64_t tags_since = 0;
  group_.with_member([&](const coherence::Member& member) {
    const Instant now = group_.now();
    proof = cache.local_tier().good_proof(now);
    clock_ahead = static_cast<Instant>(member.clock(now)) - now;
    tags_since = group_.tags().count();
    for (std::size_t i = 0; Miss & miss : round.misses) {
      miss.claim.want_since(miss.flight->is_needed() ? std::nullopt : miss.flight->wanted_since);
      steps.push_back(miss.claim.take(found[i++], member, proof.has_value(), now));
      newer_than.push_back(member.is_fading(miss.claim.item(), subject) ? -1
                                                                        : space.fading_up_to());
    }
  });

  const auto swapping = std::make_shared<Round>(cache, std::vector<Miss>(), round.pause);
  const auto waiting =
      std::make_shared<Round>(cache, std::vector<Miss>(), std::min(2 * round.pause, longest_pause));
  std::vector<Miss> loading;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    auto& [flight, claim] = round.misses[i];
    if (steps[i] == Next::serve) {
      const coherence::Item& item = claim.item();
      const auto locally = [&](std::uint64_t time) {
        return static_cast<Instant>(std::min<std::uint64_t>(time, INT64_MAX / 2)) - clock_ahead;
      };
      if (cache.serve(flight, {item, *proof, locally(item.loaded), locally(item.expires),
                               newer_than[i], tags_since}))
        continue;
      group_.with_member(
          [&](const coherence::Member& member) { round.misses[i].claim.reject(member); });
      steps[i] = Next::swap;
    }
    (steps[i] == Next::swap   ? swapping->misses
     : steps[i] == Next::wait ? waiting->misses
                              : loading)
        .push_back(std::move(round.misses[i]));
  }
  load(cache, std::move(loading));
  swap(swapping);
  if (waiting->misses.empty() || !suspend(waiting)) return;
  group_.courier()->schedule(round.pause, [this, waiting] {
    if (resume(waiting)) get(waiting);
  });
}

void SharedTier::load(Client& cache, std::vector<Miss> misses) {
  Flights flights;
  const Instant limit = detail::after(group_.now(), cache.load_time());
  for (auto& [flight, claim] : misses) {
    if (claim.has_met_foreign_bytes())
      cache.local_tier().space()->tallies(detail::this_thread()).foreign_entries.add();
    auto lease = std::make_shared<Lease>(*this, cache, *flight, std::move(claim), limit);
    // A loader that reads this key may have taken the flight over.
    if (!flight->start()) continue;
    flight->context = std::move(lease);
    flight->put_off();
    flights.push_back(std::move(flight));
  }
  cache.load(std::move(flights));
}

void SharedTier::fill(local::Flight& flight, coherence::Item item, Instant loaded,
                      Duration lifetime) {
  // The most that every store takes, at ten years.
  lifetime = std::min<Duration>(lifetime, std::chrono::hours(24 * 3650));
  auto* const lease = static_cast<Lease*>(flight.context.get());
  const Duration left(loaded + lifetime.count() - group_.now());
  if (lease == nullptr) return;
  if (left <= Duration(0)) {
    const std::lock_guard lock(mutex_);
    if (lease->claim.holds_lease()) post(lease->claim.withdraw());
    return;
  }
  item.loaded =
      group_.with_member([&](const coherence::Member& member) { return member.clock(loaded); });
  item.expires = item.loaded + static_cast<std::uint64_t>(lifetime.count());
  const std::lock_guard lock(mutex_);
  lease->cache.item_bytes_ = std::max(lease->cache.item_bytes_, item.value.size());
  if (lease->claim.holds_lease()) post(lease->claim.fill(std::move(item), left));
}

/// Requires the mutex.
void SharedTier::post(coherence::Swap swap) {
  if (is_closed_) return;
  if (outgoing_.empty()) group_.courier()->schedule(Duration(0), [this] { flush(); });
  outgoing_.push_back(std::move(swap));
}

void SharedTier::flush() {
  std::unique_lock lock(mutex_);
  if (outgoing_.empty()) return;
  std::vector<coherence::Swap> swaps = std::exchange(outgoing_, {});
  ++flushes_;
  lock.unlock();
  store_->swap(std::move(swaps), [this](const auto&) {
    const std::lock_guard guard(mutex_);
    --flushes_;
    is_flushed_.notify_all();
  });
}

void SharedTier::tend() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_tending_) return;
  next_tending_ = now + Claim::lease_time / 5;
  for (const std::lock_guard lock(mutex_); Lease * lease : leases_) {
    if (std::exchange(lease->is_new, false) || !lease->claim.holds_lease()) continue;
    // Another node's readers must not wait long for what waits in the background here.
    if (!lease->flight.is_needed() && !lease->flight.has_started()) continue;
    if (group_.now() < lease->renew_until) post(lease->claim.renewal());
  }
  // An idle node would otherwise report its last failure for ever.
  if (!trouble().empty()) store_->get({coherence::store_key("", "")}, [](const auto&) {});
  sweep();
}

void SharedTier::sweep() {
  auto sweeps = group_.with_member([&](const coherence::Member& member) {
    const Instant now = group_.now();
    const bool is_current =
        member.is_settled() && member.proof() >= now - Claim::lease_time.count();
    return member.is_sweeper() && is_current ? sweeper_.plan(*member.history(), now)
                                             : std::vector<coherence::Sweep>();
  });
  const auto left = std::make_shared<std::pair<std::size_t, bool>>(sweeps.size(), false);
  for (coherence::Sweep& each : sweeps) {
    const std::size_t partition = each.partition;
    store_->sweep(std::move(each), [this, partition, left](std::vector<shared::Found> results) {
      const bool has_more = group_.with_member([&](const auto&) {
        left->second = sweeper_.take(partition, std::move(results.at(0))) || left->second;
        return --left->first == 0 && left->second;
      });
      if (has_more) sweep();
    });
  }
}

void SharedTier::close() {
  flush();
  std::unique_lock lock(mutex_);
  is_flushed_.wait_for(lock, timeout_, [&] { return flushes_ == 0; });
  is_closed_ = true;
  const auto rounds = std::exchange(rounds_, {});
  unsent_.clear();
  lock.unlock();
  store_->close();
  for (const auto& round : rounds) load(round->cache, std::move(round->misses));
}

}  // namespace levee::engine
