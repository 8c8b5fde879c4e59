#pragma once

#include <string_view>

#include "server/command.hpp"

// What the server says about itself.

namespace levee::server {

/// Clients choose commands by this, so it is the oldest Redis that has all those that Levee has or
/// is sure to be able to pass on.
inline std::string_view redis_version(const Context& context) {
  return context.relay ? "7.0.0" : "6.2.0";
}
std::string_view redis_mode(const Context& context);

void run_info(const Call& call);
void run_config(const Call& call);

}  // namespace levee::server
