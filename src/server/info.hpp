#pragma once

#include <string_view>

#include "server/command.hpp"

// What the server says about itself.

namespace levee::server {

/// Clients choose commands by this, so it is the oldest Redis that has all those that Levee has.
inline constexpr std::string_view redis_version = "6.2.0";

void run_info(const Call& call);
void run_config(const Call& call);

}  // namespace levee::server
