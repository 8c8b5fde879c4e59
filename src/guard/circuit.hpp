#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <levee/clock.hpp>

namespace levee::guard {

using detail::Instant;

/// The breaker for one cache's calls to its source. It opens when 20 of the last 40 have failed.
/// Trials are then given out by the clock, so one that never reports back holds nothing up, and
/// three that succeed close it.
///
/// Errors are not cached, so a popular key that cannot be loaded makes most of a warm cache's
/// calls. It therefore counts once, unless other keys fail too. It has no locks or clock.
class Circuit {
 public:
  /// The hash of a call's only key, if a failure may be that key's own fault.
  using Suspect = std::optional<std::uint64_t>;

  [[nodiscard]] bool is_open() const { return is_open_; }

  /// Whether a call may be made.
  bool admits(Instant now, Suspect key) {
    if (!is_open_) return true;
    // Keys that have not failed get the first chance.
    if (now < next_trial_ + (has_failed(key) && successes_ == 0 ? pause_ : 0)) return false;
    next_trial_ = now + pause_;
    return true;
  }

  void succeed(Instant now, Suspect key) {
    if (key) std::erase(failed_keys_, *key);
    new_failures_ = 0;
    failures_ <<= 1;
    if (!is_open_) return;
    next_trial_ = now;
    pause_ = shortest_pause;
    is_open_ = ++successes_ < 3;
    failures_.reset();
  }

  /// Returns whether it counts against the source.
  bool fail(Instant now, Suspect key) {
    constexpr std::size_t most_failed_keys = 64;
    constexpr std::size_t many_keys = 5;
    if (!has_failed(key)) {
      ++new_failures_;
      if (key) failed_keys_.push_back(*key);
      if (failed_keys_.size() > most_failed_keys) failed_keys_.erase(failed_keys_.begin());
    } else if (new_failures_ < many_keys) {
      return false;
    }
    (failures_ <<= 1).set(0);
    if (!is_open_ && 2 * failures_.count() < failures_.size()) return true;
    pause_ = is_open_ ? std::min(2 * pause_, longest_pause) : shortest_pause;
    is_open_ = true;
    successes_ = 0;
    next_trial_ = now + pause_;
    return true;
  }

 private:
  static constexpr Instant shortest_pause = 125;
  static constexpr Instant longest_pause = 1000;

  [[nodiscard]] bool has_failed(Suspect key) const {
    return key && std::ranges::count(failed_keys_, *key) > 0;
  }

  std::bitset<40> failures_;
  std::vector<std::uint64_t> failed_keys_;
  /// Since the last success.
  std::size_t new_failures_ = 0;
  bool is_open_ = false;
  unsigned successes_ = 0;
  Instant pause_ = shortest_pause;
  Instant next_trial_ = 0;
};

}  // namespace levee::guard
