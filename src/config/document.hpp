#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include <toml++/toml.h>

namespace levee::config {

inline constexpr std::size_t max_file_size = std::size_t{4} << 20U;
/// The most brackets open at once, and the most dots in one key.
inline constexpr int max_nesting = 16;

/// Parses TOML. Throws OptionError naming `file`, the line and the cause, but quoting no value.
toml::table parse_document(std::string_view text, const std::filesystem::path& file);

}  // namespace levee::config
