#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "net/url.hpp"

namespace levee::source {

using net::ServerUrl;

enum class Kind : std::uint8_t { sqlite, postgres, mysql, http };

std::optional<Kind> find_kind(std::string_view url);
/// Throws OptionError naming `setting`.
Kind kind_of(std::string_view url, const char* setting = "url");

constexpr bool is_server(std::optional<Kind> kind) {
  return kind == Kind::postgres || kind == Kind::mysql;
}

}  // namespace levee::source
