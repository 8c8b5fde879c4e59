#include "local/pools.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "local/flight.hpp"
#include "local/writer.hpp"

namespace levee::local {
namespace {

/// Far past any real capacity, and far enough from overflow to add to.
std::int64_t as_weight(std::size_t amount) noexcept {
  return static_cast<std::int64_t>(std::min(amount, std::size_t{1} << 56));
}

std::int64_t mean_weight(const Totals& totals) noexcept {
  return totals.weight <= totals.entries || totals.entries <= 0 ? 1
                                                                : totals.weight / totals.entries;
}

}  // namespace

Pools::Pools(Store& store) : store_(store), capacity_(as_weight(store.options.capacity)) {
  add(store.options.capacity);
}

std::uint16_t Pools::add(std::size_t quota) {
  std::unique_ptr<Pool>& pool = pools_.at(count_);
  pool = std::make_unique<Pool>(store_, count_);
  pool->limit = as_weight(quota);
  return count_++;
}

void Pools::settle(SoleWriter& writer) noexcept {
  Lane& lane = writer.lane();
  lane.must_settle = false;
  if (lane.accounts.empty()) lane.accounts.resize(1);
  take_accounts(lane);
  // The newest entry stays out of the queues for now, so that it is not its own victim.
  take_arrivals(lane, 1);
  grow_table();

  // The main pool comes last, since its limit depends on the others.
  for (std::size_t id = lane.accounts.size(); id-- > 0;) {
    Pool& pool = *pools_[static_cast<std::uint32_t>(id)];
    if (id == 0) update_main_limit();
    if (!lane.arrivals.empty() && lane.arrivals[0].pool == id && pool.used() > pool.limit) {
      pool.policy.vet(lane.arrivals[0].ticket, lane.arrivals[0].weight);
      release_evicted(writer, pool);
    }
    make_room(writer, pool);
    const std::int64_t credit =
        std::clamp<std::int64_t>(pool.limit - pool.used(), 0, allowance(pool));
    lane.accounts[id].credit = credit;
    pool.credit += credit;
  }
  take_arrivals(lane, 0);

  if (!std::exchange(lane.active, true)) ++active_lanes_;
  lane.retire_limit = retire_limit();
}

void Pools::recall(const Lanes::Pause& pause) noexcept {
  pause.for_each([&](Lane& lane) {
    take_accounts(lane);
    take_arrivals(lane, 0);
    lane.active = false;
  });
  active_lanes_ = 0;
}

bool Pools::step_towards(SoleWriter& writer, std::size_t target) noexcept {
  recall(Lanes::Pause(store_.lanes));
  Pool& main = *pools_[0];
  const std::int64_t step = 4096 * mean_weight(main.residents.totals);
  const std::int64_t next =
      std::max(as_weight(target), std::min(capacity_.load(), weight()) - step);
  capacity_ = next;
  update_main_limit();
  evict_to(writer, main, main.limit);
  return next == as_weight(target);
}

std::int64_t Pools::weight() const noexcept {
  std::int64_t sum = 0;
  for (std::uint16_t id = 0; id < count_; ++id) sum += pools_[id]->residents.totals.weight;
  return sum;
}

bool Pools::drop_stale_tickets() noexcept {
  for (std::uint16_t id = 0; id < count_; ++id) {
    if (pools_[id]->policy.drop_stale_tickets(256)) return true;
  }
  return false;
}

std::size_t Pools::tickets() const noexcept {
  std::size_t sum = 0;
  for (std::uint16_t id = 0; id < count_; ++id) sum += pools_[id]->policy.tickets();
  return sum;
}

void Pools::take_accounts(Lane& lane) noexcept {
  flights_ += std::exchange(lane.flights, 0);
  for (std::uint16_t id = 0; Account & account : lane.accounts) {
    Pool& pool = *pools_[id++];
    pool.residents.totals.add(account.change);
    pool.credit -= account.credit;
    account = {};
  }
}

void Pools::take_arrivals(Lane& lane, std::size_t leave) noexcept {
  if (lane.arrivals.size() <= leave) return;
  const std::span arrivals(lane.arrivals.data(), lane.arrivals.size() - leave);
  for (const Arrival& arrival : arrivals) {
    pools_[arrival.pool]->policy.prefetch(arrival.ticket.hash);
    store_.wheel.prefetch(store_.table.index_of(arrival.ticket.hash));
  }
  for (const Arrival& arrival : arrivals) {
    if (arrival.weight != 0) pools_[arrival.pool]->policy.admit(arrival.ticket);
    store_.wheel.schedule(store_.table.index_of(arrival.ticket.hash), arrival.deadline);
  }
  lane.arrivals.erase(lane.arrivals.begin(),
                      lane.arrivals.end() - static_cast<std::ptrdiff_t>(leave));
}

void Pools::grow_table() noexcept {
  std::int64_t slots = flights_;
  for (std::uint16_t id = 0; id < count_; ++id) slots += pools_[id]->residents.totals.entries;
  const auto hash_of = [this](Slot slot) {
    return slot.holds_entry() ? store_.space_of(*slot.entry()).hash_of(*slot.entry())
                              : slot.target<Flight>()->hash();
  };
  while (slots > 0 && store_.table.is_crowded(static_cast<std::size_t>(slots))) {
    const std::uint32_t added = store_.table.bucket_count();
    store_.wheel.inherit(added, store_.table.split(hash_of));
  }
}

void Pools::update_main_limit() noexcept {
  const std::int64_t capacity = capacity_.load(std::memory_order_relaxed);
  std::int64_t limit = capacity;
  for (std::uint16_t id = 1; id < count_; ++id) limit -= pools_[id]->used();

  if (store_.options.unit == detail::Unit::bytes) {
    // Memory that no entry's weight covers: a table that once held more entries, and part-used
    // pages. Evicting adds to both, so only so much of it is made up for.
    std::int64_t uncovered = as_weight(store_.table.bytes() + store_.heap->slack() +
                                       TimerWheel::bytes(store_.table.bucket_count()));
    for (std::uint16_t id = 0; id < count_; ++id) {
      const Pool& pool = *pools_[id];
      uncovered += as_weight(pool.policy.bytes()) -
                   pool.residents.totals.entries * std::int64_t{Store::overhead_per_entry};
    }
    // A cache of a few pages is not made to pay for the one that it is filling.
    constexpr std::int64_t pardoned = 256 << 10;
    limit -= std::clamp<std::int64_t>(uncovered - pardoned, 0, capacity / 3);
  }
  if (std::atomic<std::int64_t>& stored = pools_[0]->limit; stored != limit) {
    stored.store(limit, std::memory_order_relaxed);
  }
}

/// Credit is room that holds nothing, so all lanes together get less than half a percent.
std::int64_t Pools::allowance(const Pool& pool) const noexcept {
  const std::int64_t share = std::max<std::int64_t>(0, pool.limit) / 256 / (active_lanes_ + 1);
  return std::min(share, std::int64_t{batch} * mean_weight(pool.residents.totals));
}

void Pools::make_room(SoleWriter& writer, Pool& pool) noexcept {
  const std::int64_t limit = pool.limit;
  if (pool.used() <= limit) {
    if (pool.used() < limit - limit / 64) pool.is_full = false;
    return;
  }
  // Before the first eviction, see whether the room is only promised to other lanes.
  if (!std::exchange(pool.is_full, true) && pool.credit != 0) {
    recall(Lanes::Pause(store_.lanes));
    if (pool.used() <= limit) return;
  }
  evict_to(writer, pool, limit - allowance(pool));
  if (pool.used() > limit) {
    // All that the policy knows of is pinned, or the lanes hold the rest.
    recall(Lanes::Pause(store_.lanes));
    evict_to(writer, pool, limit);
  }
}

void Pools::evict_to(SoleWriter& writer, Pool& pool, std::int64_t target) noexcept {
  const std::int64_t before = pool.residents.totals.entries;
  // Entries that a clear has left behind go before live ones.
  while (pool.used() > target && store_.sweeper.purge_some(writer)) {
  }
  while (pool.used() > target && pool.policy.evict()) {
  }
  release_evicted(writer, pool);
  store_.sweeper.compact_some(writer,
                              static_cast<std::size_t>(before - pool.residents.totals.entries));
}

void Pools::release_evicted(SoleWriter& writer, Pool& pool) const noexcept {
  for (Entry* entry : pool.residents.evicted) {
    writer.release(store_.space_of(*entry), *entry, RemovalCause::evicted);
  }
  pool.residents.evicted.clear();
}

/// The weight of retired entries that one lane may sit on.
std::size_t Pools::retire_limit() const noexcept {
  const detail::StoreOptions& options = store_.options;
  const std::size_t share = capacity() / static_cast<std::size_t>(active_lanes_);
  if (options.unit != detail::Unit::entries) return share / 64;
  constexpr std::size_t harmless_bytes = 256 << 10;
  return options.plain_entry_size == 0 ? share / 4 : harmless_bytes / options.plain_entry_size;
}

}  // namespace levee::local
