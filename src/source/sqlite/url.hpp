#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace levee::source::sqlite {

inline constexpr std::string_view scheme = "sqlite:";

/// The file that a `sqlite:PATH` URL names. Nothing for any other URL.
inline std::optional<std::filesystem::path> path_of(std::string_view url) {
  if (!url.starts_with(scheme) || url == scheme) return std::nullopt;
  if (url.find('\0') != std::string_view::npos) return std::nullopt;
  return url.substr(scheme.size());
}

}  // namespace levee::source::sqlite
