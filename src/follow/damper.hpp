#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <levee/clock.hpp>

namespace levee::follow {

/// Lets a key that changes all the time stay cached. A key's first few changes pass at once, and
/// from then on one in each window, until a window goes by without any.
///
/// It has no locks or clock of its own.
template <class Key>
class Damper {
 public:
  using Instant = detail::Instant;

  explicit Damper(Duration window) : window_(window) {}

  /// Whether the change is to be applied now. If not, `release` will give the key, and until then
  /// nothing after `proven` may be claimed.
  [[nodiscard]] bool admit(const Key& key, Instant now, Instant proven) {
    constexpr unsigned burst = 3;
    constexpr std::size_t most_keys = 16384;
    const auto [recent, is_new] = recent_.try_emplace(key);
    if (is_new && recent_.size() > most_keys) {
      recent_.erase(recent);
      return true;
    }
    if (is_new) window_ends_.emplace_back(detail::after(now, window_), recent);
    Recent& state = recent->second;
    if (state.passed < burst) {
      ++state.passed;
      return true;
    }
    if (!state.held_past) held_past_.insert(state.held_past.emplace(proven));
    return false;
  }

  /// The keys whose held changes are to be applied now.
  [[nodiscard]] std::vector<Key> release(Instant now) {
    std::vector<Key> due;
    for (std::size_t left = window_ends_.size(); left > 0 && window_ends_.front().first <= now;
         --left) {
      const auto recent = window_ends_.front().second;
      window_ends_.pop_front();
      if (const auto held_past = std::exchange(recent->second.held_past, std::nullopt)) {
        held_past_.erase(held_past_.find(*held_past));
        due.push_back(recent->first);
        window_ends_.emplace_back(detail::after(now, window_), recent);
      } else {
        recent_.erase(recent);
      }
    }
    return due;
  }

  /// As much of a proof as passes no held change.
  [[nodiscard]] Instant limit(Instant proof) const {
    return held_past_.empty() ? proof : std::min(proof, *held_past_.begin());
  }

 private:
  struct Recent {
    unsigned passed = 0;
    std::optional<Instant> held_past;
  };
  using Recents = std::map<Key, Recent>;

  Duration window_;
  Recents recent_;
  std::deque<std::pair<Instant, typename Recents::iterator>> window_ends_;
  std::multiset<Instant> held_past_;
};

}  // namespace levee::follow
