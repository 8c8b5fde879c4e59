#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "net/address.hpp"

namespace levee::config {

enum class Right : std::uint8_t { read, invalidate, pass, admin };

inline constexpr std::array<std::string_view, 4> right_names{"read", "invalidate", "pass", "admin"};

/// A `[user.NAME]` table.
struct User {
  bool operator==(const User&) const = default;

  std::string password{};
  /// If empty, all.
  std::set<std::string, std::less<>> caches{};
  std::set<Right> rights{Right::read};
};

inline constexpr std::uint16_t usual_admin_port = 6381;

enum class LogFormat : bool { text, json };

/// The `[server]` table, less what belongs to the node, and the users.
struct ServerOptions {
  [[nodiscard]] bool needs_login() const { return password || !users.empty(); }

  [[nodiscard]] std::string token() const { return admin_token.value_or(password.value_or("")); }
  /// By default it is a free one for a node whose clients have a free one, or the usual one.
  [[nodiscard]] net::Address admin_address() const {
    const bool is_free = !listen.is_unix() && (listen.port == 0 || listen.port == usual_admin_port);
    return admin.value_or(
        net::Address{.host = "127.0.0.1", .port = is_free ? std::uint16_t{0} : usual_admin_port});
  }

  net::Address listen{.host = "127.0.0.1", .port = 6380};
  /// Of the user `default`, who may do anything.
  std::optional<std::string> password{};
  /// By default, the cores that the process may use.
  std::optional<std::size_t> threads{};
  std::size_t max_connections = 10'000;
  std::map<std::string, User, std::less<>> users{};
  std::string tls_cert{};
  std::string tls_key{};
  LogFormat log_format = LogFormat::text;

  /// Nothing if it is left to its default.
  std::optional<net::Address> admin{};
  bool has_admin = true;
  std::optional<std::string> admin_token{};
  std::vector<std::string> admin_hosts{};
};

}  // namespace levee::config
