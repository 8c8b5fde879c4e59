#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace levee::net {

/// Where a server listens: `HOST:PORT`, `[IPV6]:PORT` or `unix:PATH`.
struct Address {
  bool operator==(const Address&) const = default;

  /// Throws std::invalid_argument, saying what is wrong with `text`.
  static Address parse(std::string_view text);

  [[nodiscard]] bool is_unix() const { return !path.empty(); }
  /// Whether only programs on this machine can connect.
  [[nodiscard]] bool is_local() const;
  [[nodiscard]] std::string to_string() const;

  std::string host{};  // numeric
  std::uint16_t port = 0;
  std::string path{};
};

}  // namespace levee::net
