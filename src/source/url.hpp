#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// No error here quotes a piece of a URL, since any piece of a mistyped one may be the password.

namespace levee::source {

enum class Kind : std::uint8_t { sqlite, postgres, mysql, http };

std::optional<Kind> find_kind(std::string_view url);
/// Throws OptionError naming `setting`.
Kind kind_of(std::string_view url, const char* setting = "url");

constexpr bool is_server(std::optional<Kind> kind) {
  return kind == Kind::postgres || kind == Kind::mysql;
}

/// `scheme://user:password@host:port,host:port/database?name=value&name=value`, decoded. A password
/// may hold `@`, `/` and `:` unescaped, as one from the environment will.
struct ServerUrl {
  struct Host {
    std::string name;
    std::uint16_t port = 0;
  };
  struct Range {
    std::size_t start;
    std::size_t size;
  };

  /// Throws OptionError naming `setting`.
  static ServerUrl parse(std::string_view url, const char* setting = "url");

  /// The hosts and ports, for messages.
  [[nodiscard]] std::string place() const;

  std::string user;
  std::string password;
  std::vector<Host> hosts;
  std::string database;
  std::map<std::string, std::string> parameters;
  /// Where the text has passwords, in order.
  std::vector<Range> secrets;
};

}  // namespace levee::source
