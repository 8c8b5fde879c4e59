#pragma once

#include <string>
#include <vector>

#include <levee/options.hpp>

namespace levee::engine {

/// What to change about a group's servers, found without joining the group. Throws OptionError if
/// one is out of reach.
std::vector<std::string> advise_on(const SharedOptions& options);

}  // namespace levee::engine
