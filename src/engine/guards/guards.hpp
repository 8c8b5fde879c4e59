#pragma once

#include <string>

#include "engine/guards/dispatcher.hpp"
#include "local/histogram.hpp"

namespace levee::engine {

/// What stands between a node and the source of one name. A source that takes another's place in a
/// reload takes these over, so that the two share one budget.
struct Guards {
  Guards(const std::string& name, const SourceOptions& options, bool gathers,
         const Surroundings& around);

  void retune(const SourceOptions& options);

  Warden warden;
  Dispatcher dispatcher;
  /// Of readers, after a local miss.
  local::Histogram waits;
  /// Threads for its caches' upkeep. A long scan must not hold up a refresh, so there are two sets.
  local::WorkerPool filter_threads{"levee-filter", 2};
  local::WorkerPool warming_threads{"levee-warm", 8};
};

/// `options` less all that `Guards::retune` can change.
SourceOptions without_limits(SourceOptions options);

}  // namespace levee::engine
