#pragma once

#include <optional>
#include <string>

#include "resp/writer.hpp"

namespace levee::relay {

/// All that a client has told Redis about itself. Only clients with the same one share a
/// connection.
struct Identity {
  auto operator<=>(const Identity&) const = default;

  /// Empty for the default user.
  std::string user{};
  std::optional<std::string> password{};
  /// That is Levee's own, which Redis need not know.
  bool may_be_refused = false;
  std::string database = "0";
  resp::Protocol protocol = resp::Protocol::resp2;
};

}  // namespace levee::relay
