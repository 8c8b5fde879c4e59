#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coherence/event.hpp"

namespace levee::coherence {

/// The keys that were marked hot by hand. No reads would bring those back, so each node appends
/// them again after the log has lost them. Times are on the log's clock.
class HotMarks {
 public:
  /// The `cache` of such a key's event.
  static constexpr const char* by_hand = "hand";

  void apply(const Event& hot, std::uint64_t now) {
    constexpr std::size_t most = 10'000;
    if (hot.span == Duration(0)) ends_.erase(hot.id);
    if (hot.span == Duration(0) || hot.cache != by_hand) return;
    if (ends_.size() >= most)
      std::erase_if(ends_, [&](const auto& each) { return each.second <= now; });
    if (ends_.size() >= most && !ends_.contains(hot.id)) return;
    std::uint64_t& end = ends_[hot.id];
    end = std::max(end, std::min<std::uint64_t>(hot.number, detail::never));
  }

  /// Of those that still hold.
  [[nodiscard]] std::vector<Event> events(std::uint64_t now) const {
    std::vector<Event> events;
    for (const auto& [key, end] : ends_) {
      if (now < end) events.push_back({Event::Kind::hot, by_hand, key, end, Duration(end - now)});
    }
    return events;
  }

 private:
  std::map<std::string, std::uint64_t> ends_;
};

}  // namespace levee::coherence
