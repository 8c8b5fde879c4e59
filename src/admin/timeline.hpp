#pragma once

#include <cstdint>
#include <map>

#include "engine/insight/vitals.hpp"
#include "text/json.hpp"

namespace levee::admin {

using text::Json;

/// Pulses, added up by the calendar's second. It has no locks or clock.
class Timeline {
 public:
  using Second = std::int64_t;

  /// It is spread evenly over its span.
  void add(const engine::Vitals::Beat& beat);
  void forget_before(Second second);

  /// These give what /api/history and /api/status have, up to and not including `end`.
  [[nodiscard]] Json points(Second end) const;
  [[nodiscard]] Json flow(Second end) const;

 private:
  [[nodiscard]] engine::Pulse at(Second second) const;

  std::map<Second, engine::Pulse> seconds_;
};

}  // namespace levee::admin
