#pragma once

#include <chrono>
#include <vector>

#include <toml++/toml.h>
#include <levee/options.hpp>

// The settings that have several forms. Each throws std::invalid_argument, saying what to write.

namespace levee::config {

Warm read_warm(const toml::node& node);
TtlBy read_ttl_by(const toml::node& node);
/// One moment or a list, in quotes or not.
std::vector<std::chrono::system_clock::time_point> read_moments(const toml::node& node);

}  // namespace levee::config
