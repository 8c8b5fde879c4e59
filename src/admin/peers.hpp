#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "admin/status.hpp"
#include "admin/timeline.hpp"

namespace levee::admin {

/// What the group's other nodes have posted. A note that it cannot read is left out. Times are on
/// the log's clock. It has no I/O, locks or clock.
class Peers {
 public:
  explicit Peers(std::uint64_t self) : self_(self) {}

  void take_state(const std::string& note, Duration posted);
  void take_pulse(const std::string& note, Duration log_clock_ahead);

  /// By name. It forgets those that have been silent for a minute.
  [[nodiscard]] std::vector<NodeState> nodes(Duration now);
  [[nodiscard]] Timeline& timeline() { return timeline_; }

 private:
  struct Heard {
    Json state;
    Duration silent_from;
  };

  /// Null if it is this node's own, or of another format.
  [[nodiscard]] Json read(const std::string& note) const;

  std::uint64_t self_;
  std::map<std::uint64_t, Heard> states_;
  Timeline timeline_;
};

}  // namespace levee::admin
