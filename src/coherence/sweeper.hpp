#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "coherence/history.hpp"

namespace levee::coherence {

/// Removes invalidated items from the shared tier, and moves each partition's mark past them. So an
/// item stays valid for longer than any node remembers the log. One node does it for the group, and
/// if two do, or none, only hits are lost. It has no I/O, locks or clock.
class Sweeper {
 public:
  using PartitionOf = std::function<std::size_t(std::string_view key)>;

  Sweeper(std::size_t partitions, PartitionOf partition_of, Duration idle_interval)
      : partitions_(partitions),
        partition_of_(std::move(partition_of)),
        idle_interval_(idle_interval) {}

  /// At most one for each partition that has none under way.
  std::vector<Sweep> plan(const History& history, Instant now);
  /// Returns whether that partition has more to do at once.
  bool take(std::size_t index, Found result);

 private:
  struct Partition {
    std::string mark;
    /// What the sweep under way will leave.
    std::string next_mark;
    bool is_behind = false;
    Instant due = 0;
  };

  std::vector<Partition> partitions_;
  PartitionOf partition_of_;
  Duration idle_interval_;
};

}  // namespace levee::coherence
