#pragma once

#include <string>
#include <vector>

#include "redis/client.hpp"

namespace levee::redis {

/// Asks each primary what to change, a sentence each, and waits for the answers. Throws OptionError
/// if one is out of reach, refuses the credentials or is older than Redis 7.
std::vector<std::string> advise(Client& client, bool holds_the_log);

}  // namespace levee::redis
