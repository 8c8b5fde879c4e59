#include <levee/detail/loader.hpp>

#include <algorithm>
#include <chrono>
#include <future>
#include <unordered_map>
#include <utility>

#include "local/key_edit.hpp"

namespace levee::detail {
namespace {

using local::Flight;
using local::KeyEdit;

/// What a miss finds once it has the key's lock.
struct Claim {
  Guard hit{};
  std::shared_ptr<Flight> flight{};
  bool is_new = false;
};

/// A load in flight is as good as the entry that it would make.
bool is_joinable(const Space& space, const Flight* flight, Instant now) {
  return flight != nullptr && space.is_proven(flight->fresh_as_of(), now) &&
         flight->stamp().era == space.era() &&
         !space.has_faded(flight->key(), flight->stamp().time, now) && flight->takes_readers(now);
}

void put_in_background(Flight& flight, Instant wanted_since) {
  flight.urgency = Flight::Urgency::background;
  flight.wanted_since = wanted_since;
}

/// With `since`, an older entry is no hit, and a new flight is in the background.
Claim claim(Space& space, NewEntry& key, std::optional<Instant> since = std::nullopt) {
  const std::uint64_t hash = space.hash_of(*key);
  return KeyEdit::apply(space, space.key_of(*key, hash), space.now(), [&](KeyEdit& edit) -> Claim {
    // A load may have landed since the reader missed.
    if (const Entry* entry = edit.usable_entry(); entry != nullptr && entry->written() >= since)
      return {.hit = Guard(entry)};
    const bool is_loading = is_joinable(space, edit.flight(), edit.now());
    if (is_loading && !(space.options().is_shadow && edit.flight()->has_started()))
      return {.flight = edit.flight()->shared_from_this()};
    auto flight = std::make_shared<Flight>(Flight::Kind::load, std::move(key), hash, edit.stamp());
    if (since) put_in_background(*flight, *since);
    if (!is_loading) edit.begin(*flight);
    return {.flight = std::move(flight), .is_new = true};
  });
}

/// Flights that this thread has started, grouped by key. A key that was invalidated while its load
/// waited has two, and the source is asked for it once.
class Batch {
 public:
  Batch(Space& space, std::span<const std::shared_ptr<Flight>> flights) : space_(space) {
    std::unordered_multimap<std::uint64_t, std::size_t> by_hash;
    // The latest flight of a key leads, since it is the one that may be stored.
    for (auto flight = flights.rbegin(); flight != flights.rend(); ++flight) {
      if (!(*flight)->start()) continue;
      const KeyRef key = space.key_of((*flight)->key(), (*flight)->hash());
      const auto [first, last] = by_hash.equal_range(key.hash);
      const auto same = std::find_if(first, last, [&](const auto& leader) {
        return key.matches(leaders_[leader.second]->key());
      });
      if (same != last) {
        followers_.emplace(leaders_[same->second], flight->get());
      } else {
        if (flights.size() > 1) by_hash.emplace(key.hash, leaders_.size());
        leaders_.push_back(flight->get());
      }
    }
    std::ranges::reverse(leaders_);
  }

  [[nodiscard]] std::span<Flight* const> leaders() const { return leaders_; }

  [[nodiscard]] std::vector<const Entry*> keys() const {
    std::vector<const Entry*> keys;
    keys.reserve(leaders_.size());
    for (const Flight* leader : leaders_) keys.push_back(&leader->key());
    return keys;
  }

  /// Returns the flights of the keys that have no answer yet.
  template <class Settle>
  [[nodiscard]] Loader::Flights land(std::vector<Loaded> loaded, Settle settle) const {
    Loader::Flights left;
    const auto leave = [&](Flight& flight) {
      left.push_back(flight.shared_from_this());
      flight.put_off();
    };
    for (std::size_t i = 0; i < leaders_.size(); ++i) {
      const auto [first, last] = followers_.equal_range(leaders_[i]);
      if (const std::optional<Outcome> outcome =
              i < loaded.size() ? settle(*leaders_[i], loaded[i]) : std::nullopt) {
        std::for_each(first, last,
                      [&](const auto& pair) { abandon(space_, *pair.second, *outcome); });
      } else {
        std::for_each(first, last, [&](const auto& pair) { leave(*pair.second); });
        leave(*leaders_[i]);
      }
    }
    return left;
  }

 private:
  Space& space_;
  std::vector<Flight*> leaders_;
  std::unordered_multimap<const Flight*, Flight*> followers_;
};

}  // namespace

SharedError current_source_error() {
  const std::exception_ptr cause = std::current_exception();
  try {
    std::rethrow_exception(cause);
  } catch (const Error& error) {
    // That a loader's own read ran out of time is, to the loader's readers, a failed load.
    const ErrorCode code = error.code() == ErrorCode::deadline ? ErrorCode::source : error.code();
    return std::make_shared<Error>(code, error.what(), error.cause());
  } catch (const std::exception& error) {
    return std::make_shared<Error>(ErrorCode::source, error.what(), cause);
  } catch (...) {
    return std::make_shared<Error>(ErrorCode::source, "the loader threw an unknown type", cause);
  }
}

SharedError shutdown_error() {
  return std::make_shared<Error>(ErrorCode::shutdown, "the cache has been shut down");
}

Loader::Loader(Space& space, Fetcher fetcher)
    : space_(space), fetcher_(std::move(fetcher)), max_batch_(fetcher_.max_batch) {
  space.set_refresher([this](const Entry& entry) {
    try {
      refresh(entry);
    } catch (...) {
      entry.end_refresh();  // the read that caused this still has its hit, and the next tries again
    }
  });
}

std::shared_ptr<local::Read> Loader::begin_read(std::size_t keys, const Terms& terms,
                                                Completion done) {
  auto read = std::make_shared<local::Read>(space_, keys, terms, std::move(done),
                                            terms.takes_stand_ins ? waits_ : nullptr);
  if (terms.timeout) limit(read, *terms.timeout);
  return read;
}

Loader::Flights Loader::join(std::vector<NewEntry> keys, const Terms& terms, Completion done) {
  const auto read = begin_read(keys.size(), terms, std::move(done));
  if (!space_.options().is_strict) return join(read, std::move(keys), false, true);
  confirm([this, read, kept = std::make_shared<std::vector<NewEntry>>(std::move(keys))](
              bool is_confirmed) { dispatch(join(read, std::move(*kept), false, is_confirmed)); });
  return {};
}

/// A reader that `adopts` will itself run the loads that it joins, if they have not started.
Loader::Flights Loader::join(const std::shared_ptr<local::Read>& read, std::vector<NewEntry> keys,
                             bool adopts, bool is_confirmed) {
  Flights flights;
  flights.reserve(keys.size());
  for (std::size_t position = 0; position < keys.size(); ++position) {
    try {
      Claim found;
      if (space_.options().is_strict) {
        const KeyRef key = space_.key_of(*keys[position], space_.hash_of(*keys[position]));
        if (!is_confirmed) space_.erase(key);
        found.hit = space_.read_confirmed(key);
      }
      if (auto outcome = found.hit ? std::nullopt : screen(*keys[position], is_confirmed)) {
        read->answer(position, std::move(*outcome));
        continue;
      }
      if (!found.hit) {
        found = claim(space_, keys[position]);
        if (!found.is_new) merged_reads_.fetch_add(1, std::memory_order_relaxed);
      }
      if (found.is_new && !is_confirmed) found.flight->needs_source = true;
      if (found.hit) {
        read->answer(position, {.entry = std::move(found.hit), .tier = Tier::local});
        continue;
      }
      found.flight->forbid_reentry();
      if (found.is_new || (adopts && !found.flight->has_started())) {
        flights.push_back(found.flight);
      }
      found.flight->subscribe(read, position);
      if (!found.is_new) on_joined(found.flight);
    } catch (...) {
      read->answer(position, {.error = current_source_error()});
    }
  }
  return flights;
}

void Loader::reload(std::vector<NewEntry> keys, Instant since, Completion done) {
  const auto read = begin_read(keys.size(), {.takes_stand_ins = false}, std::move(done));
  Flights flights;
  for (std::size_t position = 0; position < keys.size(); ++position) {
    Claim found = claim(space_, keys[position], since);
    if (found.hit) {
      read->answer(position, {.entry = std::move(found.hit), .tier = Tier::local});
      continue;
    }
    found.flight->subscribe(read, position);
    if (found.is_new) flights.push_back(std::move(found.flight));
  }
  dispatch(std::move(flights));
}

Loader::Flights Loader::run_here(FlightSpan flights) { return run(flights, {}); }

std::vector<Outcome> Loader::wait(std::vector<NewEntry> keys, std::optional<Duration> timeout,
                                  const Fetcher& fetcher) {
  const auto promise = std::make_shared<std::promise<std::vector<Outcome>>>();
  auto done = [promise](std::vector<Outcome> outcomes) { promise->set_value(std::move(outcomes)); };
  // A loader that reads other keys must not wait for work that is queued behind itself.
  const bool runs_here = !timeout && may_run_here();
  if (runs_here) {
    bool is_confirmed = true;
    if (space_.options().is_strict) {
      const auto verdict = std::make_shared<std::promise<bool>>();
      confirm([verdict](bool result) { verdict->set_value(result); });
      is_confirmed = verdict->get_future().get();
    }
    const auto read = begin_read(keys.size(), {}, std::move(done));
    Flights flights = join(read, std::move(keys), true, is_confirmed);
    for (std::size_t next = 0; next < flights.size();) {
      const std::size_t count = std::min(flights.size() - next, max_batch());
      const FlightSpan batch =
          FlightSpan(flights).subspan(std::exchange(next, next + count), count);
      const Flights left = fetcher.fetch ? run(batch, fetcher, {}) : run_here(batch);
      flights.insert(flights.end(), left.begin(), left.end());
    }
  } else {
    dispatch(join(std::move(keys), {.timeout = timeout}, std::move(done)));
  }
  return promise->get_future().get();
}

bool Loader::answer(Flight& flight, Loaded loaded) noexcept {
  if (!flight.start()) return true;
  if (!accept(flight, loaded)) {
    flight.put_off();
    return false;
  }
  local::land(space_, flight, std::move(loaded));
  return true;
}

void Loader::fail(FlightSpan flights, const SharedError& error) noexcept {
  for (const auto& flight : flights) abandon(space_, *flight, on_failed(*flight, error));
}

Loader::Flights Loader::run(FlightSpan flights, const Fetcher& fetcher,
                            const Caller& caller) noexcept {
  if (closed_) {
    fail(flights, shutdown_error());
    return {};
  }
  const Batch batch(space_, flights);
  const std::vector<const Entry*> keys = batch.keys();
  if (keys.empty()) return {};
  for (Flight* flight : batch.leaders()) prepare(*flight);
  std::vector<Loaded> loaded = fetch(keys, fetcher, caller);
  // Smaller batches of slow or large keys spread over more of the source's threads.
  if (loaded.size() < keys.size()) {
    max_batch_ = std::max<std::size_t>(1, loaded.size());
  } else if (keys.size() >= max_batch() && max_batch() < fetcher_.max_batch && !is_slow()) {
    max_batch_ = std::min(fetcher_.max_batch, max_batch() + 1 + max_batch() / 8);
  }
  return batch.land(std::move(loaded),
                    [this](Flight& flight, Loaded& one) -> std::optional<Outcome> {
                      if (one.error) {
                        Outcome outcome = on_failed(flight, std::move(one.error));
                        abandon(space_, flight, outcome);
                        return outcome;
                      }
                      if (!accept(flight, one)) return std::nullopt;
                      return local::land(space_, flight, std::move(one));
                    });
}

std::vector<Loaded> Loader::fetch(std::span<const Entry* const> keys, const Fetcher& fetcher,
                                  const Caller& caller) {
  Tallies& tallies = space_.tallies(this_thread());
  tallies.loads.add();
  tallies.loaded_keys.add(std::ssize(keys));

  const auto start = std::chrono::steady_clock::now();
  std::vector<Loaded> loaded;
  SharedError error;
  try {
    if (!fetcher.fetch) throw std::logic_error("this cache was made without a loader");
    loaded = fetcher.fetch(space_, keys, caller.cancelled);
  } catch (...) {
    error = current_source_error();
    loaded.resize(keys.size());
    for (Loaded& one : loaded) one.error = error;
  }
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  if (caller.on_return) caller.on_return(error);
  tallies.load_nanoseconds.add(took.count());
  is_slow_.store(std::chrono::floor<Duration>(took) > fetcher.quick, std::memory_order_relaxed);
  // Keys count as they are asked for, so those that were left are taken back.
  tallies.loaded_keys.add(std::ssize(loaded) - std::ssize(keys));
  std::size_t typical = typical_weight();
  for (const Loaded& one : loaded) {
    if (one.error) tallies.failed_keys.add();
    if (one.entry) typical = (15 * typical + one.entry->weight()) / 16;
  }
  typical_weight_.store(typical, std::memory_order_relaxed);
  return loaded;
}

void Loader::refresh(const Entry& entry) {
  std::shared_ptr<Flight> flight;
  {
    NewEntry key = space_.options().type->copy_key(space_, entry);
    const KeyRef ref = space_.key_of(entry, space_.hash_of(entry));
    const Instant now = space_.now();
    KeyEdit edit(space_, ref, now);
    const bool is_busy =
        edit.flight() != nullptr &&
        (edit.flight()->kind() == Flight::Kind::compute || is_joinable(space_, edit.flight(), now));
    if (edit.usable_entry() != &entry || is_busy) {
      entry.end_refresh();
      return;
    }
    flight = std::make_shared<Flight>(Flight::Kind::load, std::move(key), ref.hash, edit.stamp(),
                                      Guard(&entry));
    // Nodes differ a little on an entry's age.
    const Duration age = *space_.options().lifetimes.refresh_after;
    put_in_background(*flight, now - (age - age / 10).count());
    edit.begin(*flight);
  }
  dispatch({std::move(flight)});
}

}  // namespace levee::detail
