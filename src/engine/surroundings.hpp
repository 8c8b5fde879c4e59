#pragma once

#include <functional>
#include <memory>

#include <levee/executor.hpp>

#include "engine/alerts.hpp"
#include "engine/group/group.hpp"
#include "engine/timers.hpp"

namespace levee::engine {

/// What an engine's sources and caches have in common.
struct Surroundings {
  Group& group;
  Timers& timers;
  Alerts& alerts;
  const Executor& executor;
  /// Null for the system's.
  const Clock* clock;
  /// For a thread that runs the app's code, which may drop the node.
  std::function<std::shared_ptr<void>()> keep_alive;
};

}  // namespace levee::engine
