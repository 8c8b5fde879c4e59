#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <levee/health.hpp>

#include "engine/group/group.hpp"

// Degrading by hand, as orders that reach the whole group.

namespace levee::engine {

/// In the order of `Degrade`. They are stored in the log.
inline constexpr std::array<std::string_view, 8> degrade_names{
    "off", "notice", "warning", "error", "critical", "cache_only", "fallback_only", "bypass"};

std::optional<Degrade> degrade_named(std::string_view name);

/// In any case, and with hyphens for underscores.
std::optional<Degrade> degrade_typed(std::string_view word);

constexpr bool is_a_mode(Degrade degrade) { return degrade >= Degrade::cache_only; }
constexpr bool stops_loads(Degrade mode) {
  return mode == Degrade::cache_only || mode == Degrade::fallback_only;
}

/// A source or a cache.
class Degradable {
 public:
  Degradable(Group& group, std::string_view kind, const std::string& name);

  void order(Degrade to, Acknowledge done) const;
  /// `obey` is called under the group's lock with each order, and now with any that holds.
  void watch(std::function<void(Degrade)> obey) const;

 private:
  Group& group_;
  std::string subject_;
};

}  // namespace levee::engine
