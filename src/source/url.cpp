#include "source/url.hpp"

#include <string>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "source/sqlite/url.hpp"

namespace levee::source {

std::optional<Kind> find_kind(std::string_view url) {
  if (sqlite::path_of(url)) return Kind::sqlite;
  const std::string scheme = net::scheme_of(url);
  if (scheme == "postgresql" || scheme == "postgres") return Kind::postgres;
  if (scheme == "mysql" || scheme == "mariadb") return Kind::mysql;
  if (scheme == "http" || scheme == "https") return Kind::http;
  return std::nullopt;
}

Kind kind_of(std::string_view url, const char* setting) {
  if (const auto kind = find_kind(url)) return *kind;
  throw OptionError(fmt::format("{} must be sqlite:PATH, or begin with postgresql://, mysql://, "
                                "http:// or https://",
                                setting),
                    {setting});
}

}  // namespace levee::source
