#pragma once

#include <string>
#include <vector>

#include <levee/detail/node_cache.hpp>

#include "coherence/event.hpp"

namespace levee::engine {

/// A server's side of a cache with no source, whose entries are the app's own keys in Redis.
class Keeper {
 public:
  /// Is given the cache's events under the group's lock, and whether this node follows a table for
  /// it.
  virtual void hear(const coherence::Event& event, bool is_own_duty) = 0;
  /// These two delete from Redis, and then tell the group.
  virtual void remove(std::vector<std::string> keys, detail::Acknowledge done) = 0;
  virtual void clear(detail::Acknowledge done) = 0;

 protected:
  ~Keeper() = default;
};

}  // namespace levee::engine
