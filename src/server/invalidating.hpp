#pragma once

#include <functional>
#include <span>

#include "server/command.hpp"

// The commands whose replies wait for the group's log.

namespace levee::server {

inline void write_ok(resp::Writer out) { out.status("OK"); }

detail::Acknowledge await_invalidation(const Call& call, const WriteReply& write);

/// It also closes the fences that this connection has on them.
void delete_keys(const Call& call, std::span<const Key> keys);

void run_deltag(const Call& call);
void run_fence(const Call& call);
void run_unfence(const Call& call);

}  // namespace levee::server
