#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/hot/hot_cache.hpp"

namespace levee::engine {

using detail::Instant;

/// Keeps the hot keys of a node's caches loaded, pinned, and refreshed before they expire. One
/// thread at a time may use it.
class Pinner {
 public:
  /// If it is a key of that cache.
  void add(const std::string& key, const HotCache& cache);
  void remove(const std::string& key);
  /// Call it often.
  void tend(Instant now);

 private:
  struct Pin {
    const HotCache* cache;
    std::string id;
    Instant due = 0;
    /// It grows while loads leave no entry, as for a value that is too large or a source that is
    /// down.
    Duration pause{0};
    std::size_t weight = 0;
  };

  /// Returns since when its entry must have been written, if it needs a load.
  std::optional<Instant> look_after(Pin& pin, const detail::Entry& key, Instant now);

  std::multimap<std::string, Pin> pins_;
  std::size_t weight_ = 0;
  Instant next_due_ = detail::never;
};

}  // namespace levee::engine
