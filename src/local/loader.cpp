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
  return flight != nullptr && space.is_proven(flight->stamp().time, now) &&
         flight->stamp().era == space.era();
}

Claim claim(Space& space, NewEntry& key) {
  const std::uint64_t hash = space.hash_of(*key);
  const Instant now = space.now();
  return KeyEdit::apply(space, space.key_of(*key, hash), now, [&](KeyEdit& edit) -> Claim {
    // A load may have landed since the reader missed.
    if (const Entry* entry = edit.usable_entry()) return {.hit = Guard(entry)};
    if (is_joinable(space, edit.flight(), now))
      return {.flight = edit.flight()->shared_from_this()};
    auto flight = std::make_shared<Flight>(Flight::Kind::load, std::move(key), hash, edit.stamp());
    edit.begin(*flight);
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

  [[nodiscard]] std::vector<const Entry*> keys() const {
    std::vector<const Entry*> keys;
    keys.reserve(leaders_.size());
    for (const Flight* leader : leaders_) keys.push_back(&leader->key());
    return keys;
  }

  void land(std::vector<Loaded> loaded) const {
    for (std::size_t i = 0; i < leaders_.size(); ++i) {
      const Outcome outcome = local::land(space_, *leaders_[i], std::move(loaded[i]));
      const auto [first, last] = followers_.equal_range(leaders_[i]);
      std::for_each(first, last, [&](const auto& pair) { abandon(space_, *pair.second, outcome); });
    }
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

Loader::Loader(Space& space, Fetcher fetcher, bool runs_on_waiter)
    : space_(space), fetcher_(std::move(fetcher)), runs_on_waiter_(runs_on_waiter) {
  space.set_refresher([this](const Entry& entry) { refresh(entry); });
}

Loader::Flights Loader::join(std::vector<NewEntry> keys, std::optional<Duration> timeout,
                             Completion done, bool adopt_unstarted) {
  const auto read = std::make_shared<local::Read>(keys.size(), std::move(done));
  if (timeout) limit(read, *timeout);
  Flights flights;
  flights.reserve(keys.size());
  for (std::size_t position = 0; position < keys.size(); ++position) {
    try {
      Claim found = claim(space_, keys[position]);
      if (found.hit) {
        read->answer(position, {.entry = std::move(found.hit), .tier = Tier::local});
        continue;
      }
      found.flight->forbid_reentry();
      if (found.is_new || (adopt_unstarted && !found.flight->has_started())) {
        flights.push_back(found.flight);
      }
      found.flight->subscribe(read, position);
    } catch (...) {
      read->answer(position, {.error = current_source_error()});
    }
  }
  return flights;
}

std::vector<Outcome> Loader::wait(std::vector<NewEntry> keys, std::optional<Duration> timeout,
                                  const Fetcher& fetcher) {
  const auto promise = std::make_shared<std::promise<std::vector<Outcome>>>();
  auto done = [promise](std::vector<Outcome> outcomes) { promise->set_value(std::move(outcomes)); };
  // Adopting a load that still waits for a thread keeps a loader that reads other keys from
  // waiting on work queued behind itself.
  Flights flights = join(std::move(keys), timeout, std::move(done), runs_on_waiter_);
  if (runs_on_waiter_) {
    const Fetcher& chosen = fetcher.fetch ? fetcher : fetcher_;
    for (std::span rest(flights); !rest.empty();) {
      const std::size_t count = std::min(rest.size(), chosen.max_batch);
      run(rest.first(count), chosen, [] { return false; });
      rest = rest.subspan(count);
    }
  } else {
    dispatch(std::move(flights));
  }
  return promise->get_future().get();
}

void Loader::fail(std::span<const std::shared_ptr<Flight>> flights,
                  const SharedError& error) noexcept {
  for (const auto& flight : flights) abandon(space_, *flight, {.error = error});
}

void Loader::run(std::span<const std::shared_ptr<Flight>> flights, const Fetcher& fetcher,
                 const std::function<bool()>& cancelled) noexcept {
  if (closed_) {
    fail(flights, shutdown_error());
    return;
  }
  const Batch batch(space_, flights);
  if (const auto keys = batch.keys(); !keys.empty()) batch.land(fetch(keys, fetcher, cancelled));
}

std::vector<Loaded> Loader::fetch(std::span<const Entry* const> keys, const Fetcher& fetcher,
                                  const std::function<bool()>& cancelled) {
  Tallies& tallies = space_.tallies(this_thread());
  tallies.loads.add();
  tallies.loaded_keys.add(std::ssize(keys));
  const auto start = std::chrono::steady_clock::now();
  std::vector<Loaded> loaded;
  try {
    if (!fetcher.fetch) throw std::logic_error("this cache was made without a loader");
    loaded = fetcher.fetch(space_, keys, cancelled);
  } catch (...) {
    const SharedError error = current_source_error();
    loaded.resize(keys.size());
    for (Loaded& one : loaded) one.error = error;
  }
  tallies.load_nanoseconds.add(
      std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  std::size_t typical = typical_weight();
  for (const Loaded& one : loaded) {
    if (one.error) tallies.failed_keys.add();
    if (one.entry) typical = (15 * typical + one.entry->weight()) / 16;
  }
  typical_weight_.store(typical, std::memory_order_relaxed);
  return loaded;
}

void Loader::refresh(const Entry& entry) noexcept {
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
    edit.begin(*flight);
  }
  dispatch({std::move(flight)});
}

}  // namespace levee::detail
