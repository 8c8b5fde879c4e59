#include "engine/guards/stand_ins.hpp"

#include <utility>
#include <vector>

#include "local/key_edit.hpp"

namespace levee::engine {

using detail::Outcome;

StandIns::StandIns(const CacheOptions& options, const detail::Binding& binding, Tenant& tenant,
                   Dispatcher& dispatcher, Timers& timers)
    : tenant_(tenant),
      space_(tenant.loader.space()),
      dispatcher_(dispatcher),
      timers_(timers),
      fallback_(binding.fallback) {
  if (options.stale_if_error) soft_timeout_ = options.soft_timeout.value_or(Duration(100));
  if (!options.fallback) return;
  fallback_ = [decode = binding.make_entry, bytes = *options.fallback](detail::Space& space,
                                                                       const detail::Entry& key) {
    return decode(space, key, bytes);
  };
}

std::optional<Outcome> StandIns::stale(const detail::Entry& key) const {
  if (!serves_stale()) return std::nullopt;
  detail::Guard entry = space_.peek_stale(space_.key_of(key, space_.hash_of(key)));
  if (!entry) return std::nullopt;
  return Outcome{.entry = std::move(entry), .tier = Tier::local, .is_stale = true};
}

Outcome StandIns::for_failure(const detail::Entry& key, detail::SharedError error) const noexcept {
  // The others are the app's own doing.
  if (error->code() != ErrorCode::source && error->code() != ErrorCode::overloaded)
    return {.error = std::move(error)};
  try {
    if (std::optional<Outcome> outcome = stale(key)) {
      outcome->error = std::move(error);
      return std::move(*outcome);
    }
    if (fallback_) {
      return {.entry = local::lend(space_, fallback_(space_, key)),
              .error = error,
              .tier = Tier::fallback,
              .is_stale = true};
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the load's error says more
  }
  return {.error = std::move(error)};
}

void StandIns::watch(Loader::FlightSpan flights) const {
  if (!serves_stale()) return;
  std::vector<std::weak_ptr<local::Flight>> watched;
  for (const auto& flight : flights) {
    if (stale(flight->key())) watched.push_back(flight);
  }
  if (watched.empty()) return;
  auto lose_patience = [this, watched = std::move(watched)] {
    for (const auto& each : watched) {
      if (const auto flight = each.lock()) {
        flight->is_overdue = true;
        relieve(*flight);
      }
    }
  };
  if (*soft_timeout_ == Duration(0) || dispatcher_.is_backed_up(tenant_, *soft_timeout_))
    return lose_patience();
  timers_.add(timers_.after(*soft_timeout_), std::move(lose_patience));
}

void StandIns::relieve(local::Flight& flight) const {
  // The second look comes after its readers did, and so after any invalidation that they follow.
  if (flight.is_overdue && stale(flight.key()))
    flight.release_readers([&] { return stale(flight.key()); });
}

}  // namespace levee::engine
