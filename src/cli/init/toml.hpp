#pragma once

#include <string>
#include <string_view>
#include <vector>

// Writing text into a configuration file.

namespace levee::cli {

using Names = std::vector<std::string>;

std::string replaced(std::string text, char from, std::string_view to);

/// A TOML string that a configuration reads back as `text`.
std::string toml_string(const std::string& text);
Names toml_strings(Names names);

/// A name that needs no quotes in a TOML header.
std::string bare(std::string_view name, std::string_view fallback);

/// A line of its own, whatever `text` holds.
std::string comment(const std::string& text);

}  // namespace levee::cli
