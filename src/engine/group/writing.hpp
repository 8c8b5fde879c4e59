#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/group/group.hpp"

namespace levee::engine {

/// The events that open a fence on the keys, or that close it and invalidate them.
std::vector<Event> fence_events(Event::Kind kind, std::span<const Key> keys, std::uint64_t fence);

/// As `Node::write`.
Written write(Group& group, Timers& timers, std::span<const Key> keys,
              const std::function<void()>& commit);

}  // namespace levee::engine
