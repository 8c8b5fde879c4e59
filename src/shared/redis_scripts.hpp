#pragma once

#include "redis/client.hpp"

namespace levee::shared {

struct RedisScripts {
  RedisScripts();

  /// The keys are the mark and the items. For each item, the arguments are the expected header, the
  /// new item and its lifetime. It answers as MGET would, but with 1 for an item that it replaced.
  redis::Script swap;
  /// The same, but it runs in a Redis that is full.
  redis::Script swap_for_nothing;

  /// The keys are the mark, the items and, if the sweep has several parts, a counter. The arguments
  /// are the expected mark, the new one, its lifetime, the lineage as stored, the number of parts,
  /// and each item's position. It answers with an array of the mark.
  redis::Script sweep;
};

}  // namespace levee::shared
