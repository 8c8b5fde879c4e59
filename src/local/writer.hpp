#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "local/store.hpp"

namespace levee::local {

[[nodiscard]] inline bool is_in_use(const Entry& entry, const Hazards& hazards) noexcept {
  // In this order, since a guard's copy is counted before its hazard is cleared.
  return hazards.contains(&entry) || entry.is_held();
}

/// Returns the size of the entry's block.
inline std::size_t destroy_payload(Entry& entry, const detail::EntryType& type) noexcept {
  const std::size_t size = entry.header_size() + type.payload_size(entry);
  if (type.destroy != nullptr) type.destroy(entry);
  delete entry.tags();
  return size;
}

/// The bookkeeping that goes with changes to the table. When a writer ends, and holds no lock, it
/// calls the listeners and frees what it can.
class Writer {
 public:
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  [[nodiscard]] Lane& lane() const noexcept { return lane_; }
  [[nodiscard]] Instant now() const noexcept { return now_; }

  /// Accounts for an entry that has left the table, and retires it. An entry that had already ended
  /// is reported with that cause instead.
  void release(Space& space, Entry& entry, RemovalCause cause) noexcept {
    detail::Tallies& tallies = space.tallies(thread_);
    if (!space.holds(entry)) [[unlikely]] {
      cause = RemovalCause::cleared;
      store_.sweeper.add_dead_weight(-std::int64_t{entry.weight()});
    } else {
      tallies.entries.add(-1);
      tallies.weight.add(-std::int64_t{entry.weight()});
      if (entry.deadline() <= now_) cause = RemovalCause::expired;
    }
    if (cause == RemovalCause::expired) tallies.expirations.add();
    if (cause == RemovalCause::evicted) tallies.evictions.add();
    if (space.options().on_removal && entry.has_value()) [[unlikely]] {
      lane_.notices.push_back({detail::Guard(&entry), cause});
    }
    retire(entry);
  }

  /// Has the entry freed once nobody can be reading it.
  void retire(Entry& entry) noexcept {
    lane_.retired.entries.push_back(&entry);
    lane_.retired.weight += entry.weight();
  }

  /// Makes the end of this writer free what is retired, however little that is.
  void reclaim_at_end() noexcept { reclaims_ = true; }

 protected:
  Writer(Store& store, const detail::ThreadRecord& thread, Lane& lane, Instant now) noexcept
      : store_(store), thread_(thread), lane_(lane), now_(now) {}
  ~Writer() = default;

  /// Each attempt costs a heavy fence and a look at every survivor, so it waits for enough gain.
  [[nodiscard]] bool should_reclaim() const noexcept {
    constexpr std::size_t batch = 2048;
    const Retired& retired = lane_.retired;
    const std::size_t fresh = retired.entries.size() - retired.survivors;
    return reclaims_ || ((fresh >= batch || retired.weight > lane_.retire_limit) &&
                         fresh >= retired.survivors / 4);
  }

  /// Calls `unlock` and then does what must be done without locks.
  template <class Unlock>
  void finish(Unlock unlock) noexcept {
    std::vector<Notice> notices = std::exchange(lane_.notices, {});
    std::vector<Entry*> retired;
    if (should_reclaim()) retired = std::exchange(lane_.retired, {}).entries;
    unlock();
    notify(notices);
    notices.clear();
    if (!retired.empty()) reclaim(std::move(retired));
  }

  Store& store_;
  const detail::ThreadRecord& thread_;
  Lane& lane_;
  Instant now_;

 private:
  void notify(const std::vector<Notice>& notices) const noexcept;
  void reclaim(std::vector<Entry*> retired) const noexcept;

  bool reclaims_ = false;
};

/// The everyday writer, of which any number work at once, each in its own lane.
class LaneWriter : public Writer {
 public:
  LaneWriter(Store& store, Instant now) : LaneWriter(store, detail::this_thread(), now) {}

  ~LaneWriter() {
    if (lane_.must_settle || !lane_.active || !lane_.notices.empty() || should_reclaim())
        [[unlikely]] {
      end_slowly();
    } else {
      Lanes::leave(lane_);
    }
  }

  /// Accounts for an entry that is about to enter the table, and makes it of the current era.
  void acquire(Space& space, Entry& entry) noexcept {
    entry.set_era(space.era());
    detail::Tallies& tallies = space.tallies(thread_);
    tallies.entries.add(1);
    tallies.weight.add(entry.weight());
  }

  void charge(std::uint16_t pool, Role role, std::int64_t entries, std::int64_t weight) noexcept {
    if (pool >= lane_.accounts.size()) lane_.accounts.resize(pool + 1U);
    Account& account = lane_.accounts[pool];
    account.change.add(role, entries, weight);
    if (std::abs(account.change.weight) > account.credit) lane_.must_settle = true;
  }

  void announce(const Arrival& arrival) noexcept {
    lane_.arrivals.push_back(arrival);
    if (lane_.arrivals.size() > Pools::batch) lane_.must_settle = true;
  }

  void count_flights(std::int64_t change) noexcept {
    lane_.flights += change;
    if (std::abs(lane_.flights) > std::int64_t{Pools::batch}) lane_.must_settle = true;
  }

 private:
  LaneWriter(Store& store, const detail::ThreadRecord& thread, Instant now)
      : Writer(store, thread, store.lanes.enter(thread), now) {}

  [[gnu::noinline]] void end_slowly() noexcept;
};

/// The writer that holds the store's lock, and so may use the policy, the wheel and other lanes.
class SoleWriter : public Writer {
 public:
  explicit SoleWriter(Store& store) : SoleWriter(store, store.now()) {}
  SoleWriter(Store& store, Instant now)
      : Writer(store, detail::this_thread(), store.lanes.of(detail::this_thread()), now) {
    store_.lock.lock();
  }
  ~SoleWriter();
};

}  // namespace levee::local
