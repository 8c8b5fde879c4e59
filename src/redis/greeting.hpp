#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "redis/settings.hpp"
#include "resp/reply.hpp"

// What is said on a new connection before any request may use it.

namespace levee::redis {

/// What a server is wanted as. A `member` of a cluster redirects what is not for it.
enum class Role : std::uint8_t { primary, replica, member, sentinel };

using Words = std::vector<std::string>;

std::vector<Words> greeting(const Settings& settings, Role role);

/// What is wrong with a server that answers so to one command of the greeting, or nothing.
std::string objection(const Settings& settings, Role role, const Words& command,
                      const resp::Reply& reply);

}  // namespace levee::redis
