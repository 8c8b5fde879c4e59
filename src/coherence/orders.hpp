#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "coherence/event.hpp"

namespace levee::coherence {

/// What the group has been set to by hand. For each subject the highest version holds, in whatever
/// order they come, so any node may append its own again after the log has lost them.
class Orders {
 public:
  using All = std::map<std::string, Event, std::less<>>;

  /// Returns whether it now holds, and did not before.
  bool take(const Event& order) {
    const auto [held, is_first] = all_.try_emplace(order.cache, order);
    if (is_first) return true;
    if (std::tie(order.number, order.id) <= std::tie(held->second.number, held->second.id))
      return false;
    held->second = order;
    return true;
  }

  /// Null if there has been none.
  [[nodiscard]] const Event* find(std::string_view subject) const {
    const auto found = all_.find(subject);
    return found == all_.end() ? nullptr : &found->second;
  }
  [[nodiscard]] const All& all() const { return all_; }

 private:
  All all_;
};

}  // namespace levee::coherence
