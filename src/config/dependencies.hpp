#pragma once

#include <map>
#include <string>

#include <toml++/toml.h>
#include <levee/options.hpp>

namespace levee::config {

/// Reads `depends_on`. Throws OptionError naming the entry at fault, or std::invalid_argument.
std::multimap<std::string, Dependency> read_dependencies(const toml::node& node);

}  // namespace levee::config
