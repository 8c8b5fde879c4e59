#pragma once

#include <span>
#include <string>

#include <levee/clock.hpp>

#include "text/json.hpp"

namespace levee::admin {

using text::Json;

/// What one node has said of itself.
struct NodeState {
  Json state;
  bool is_self = false;
  bool is_silent = false;
};

/// Most of /api/status, and the `big` values of /api/hot. The node that answers comes first. Throws
/// for a state that is not as `engine::node_state` makes it.
Json merge(std::span<const NodeState> nodes, Duration log_clock_ahead);

/// A whole number that is not negative, and small enough to add up. Throws for anything else.
std::int64_t count_in(const Json& json);

}  // namespace levee::admin
