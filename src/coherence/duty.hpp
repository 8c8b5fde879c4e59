#pragma once

#include <cstdint>
#include <optional>

#include "coherence/event.hpp"

namespace levee::coherence {

/// Decides whether this node is the one to follow a table for a cache. There is no lease: a node
/// takes the duty when nobody's heartbeats come, and of two that have it, one gives way. Each taker
/// first clears the cache, so its heartbeats owe nothing to the last one's. It has no clock.
class Duty {
 public:
  /// `eagerness`, from 0 to 1, differs between nodes so that they do not all start at once.
  Duty(Duration max_staleness, double eagerness)
      : patience_(static_cast<Instant>(static_cast<double>(max_staleness.count()) *
                                       (1.0 - 0.4 * eagerness))) {}

  void hear(std::uint64_t author, std::uint64_t self, Instant now) {
    const bool is_failing = !own_heartbeat_ || now - *own_heartbeat_ > patience_;
    if (author == self) {
      own_heartbeat_ = now;
    } else if (author < self || is_failing) {
      is_mine_ = false;
    }
    silent_since_ = now;
  }

  /// Returns true when the node takes it. Silence means nothing while the log is not `is_current`.
  bool consider(bool is_current, bool has_others, Instant now) {
    if (!is_current || !silent_since_) silent_since_ = now;
    if (is_mine_ || !is_current || (has_others && now - *silent_since_ <= patience_)) return false;
    return is_mine_ = true;
  }

  [[nodiscard]] bool is_mine() const { return is_mine_; }

 private:
  Instant patience_;
  bool is_mine_ = false;
  std::optional<Instant> silent_since_;
  std::optional<Instant> own_heartbeat_;
};

}  // namespace levee::coherence
