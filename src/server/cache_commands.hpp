#pragma once

#include <string_view>

#include "server/command.hpp"

// Commands about caches and keys, other than reads and invalidations.

namespace levee::server {

/// Replies with an error, and gives null, if there is none.
const engine::TextCache* cache_named(const Call& call, std::string_view name);

void run_clear(const Call& call);
void refuse_flush(const Call& call);
/// The error for a write of a key that has a cache.
std::string unwritable(const engine::Keyspace& keyspace, std::string_view key);
void refuse_write(const Call& call);
/// Says why `key` has no cache.
void refuse_key(const Call& call, std::string_view key);

}  // namespace levee::server
