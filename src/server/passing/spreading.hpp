#pragma once

#include "relay/channel.hpp"
#include "relay/commands.hpp"

namespace levee::server {

/// Sends a command that needs several slots or shards, or whose reply must be rid of Levee's own
/// keys, and makes one reply of it. False, with `on_reply` untouched, for any other.
bool spread(relay::Channel& channel, const relay::Site& site, const relay::Command& command,
            relay::Words words, relay::Words keys, relay::OnReply& on_reply);

}  // namespace levee::server
