#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "engine/engine.hpp"
#include "engine/insight/pulse.hpp"

namespace levee::engine {

/// What the engine does not know of itself.
struct NodeFacts {
  std::string name;
  Duration uptime;
  /// Until it next tells the group.
  Duration period;
  std::map<const Cache*, Pulse> rates;
  /// How many to give.
  std::size_t events;
  Duration log_clock_ahead{0};
};

/// One node's share of /api/status, as JSON. Its events are dated by the log's clock.
std::string node_state(Engine& engine, const NodeFacts& facts);

}  // namespace levee::engine
