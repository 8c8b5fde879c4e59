#pragma once

#include <string>

#include "engine/engine.hpp"

namespace levee::admin {

/// This node's, in Prometheus' text format. Labels have only the names of caches and sources.
std::string metrics_of(engine::Engine& engine);

}  // namespace levee::admin
