#pragma once

#include <memory>
#include <optional>

#include <levee/detail/binding.hpp>

#include "engine/guards/dispatcher.hpp"

namespace levee::engine {

/// What one cache's readers get in place of a load that fails or is slow, if it has opted in: a
/// stale value, or else the fallback. Any thread may use it.
class StandIns {
 public:
  StandIns(const CacheOptions& options, const detail::Binding& binding, Tenant& tenant,
           Dispatcher& dispatcher, Timers& timers);

  [[nodiscard]] bool serves_stale() const { return soft_timeout_.has_value(); }

  /// It has the error either way.
  [[nodiscard]] detail::Outcome for_failure(const detail::Entry& key,
                                            detail::SharedError error) const noexcept;
  /// Makes the flights overdue once their readers have waited for `soft_timeout`.
  void watch(Loader::FlightSpan flights) const;
  /// Gives the readers of an overdue flight the stale value, if there is one.
  void relieve(local::Flight& flight) const;

 private:
  [[nodiscard]] std::optional<detail::Outcome> stale(const detail::Entry& key) const;

  Tenant& tenant_;
  detail::Space& space_;
  Dispatcher& dispatcher_;
  Timers& timers_;
  std::optional<Duration> soft_timeout_;
  std::function<detail::NewEntry(detail::Space&, const detail::Entry& key)> fallback_;
};

}  // namespace levee::engine
