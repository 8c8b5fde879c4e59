#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// No error here quotes a piece of a URL, since any piece of a mistyped one may be the password.

namespace levee::net {

/// In lower case. Empty if there is no `://`.
std::string scheme_of(std::string_view url);

/// The parameters after the `?` that `query` starts with, decoded as a form's are.
std::map<std::string, std::string> parse_query(std::string_view query);

inline bool is_redis(std::string_view url) { return scheme_of(url).starts_with("redis"); }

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

}  // namespace levee::net
