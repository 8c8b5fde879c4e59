#include "config/document.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/format.h>
#include <levee/error.hpp>

namespace levee::config {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// The position just after the TOML string that opens at `start`.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const bool multiline = text.substr(start, 3) == std::string(3, quote);
  const std::string closer(multiline ? 3 : 1, quote);
  for (std::size_t i = start + closer.size(); i < text.size(); ++i) {
    if (quote == '"' && text[i] == '\\') {
      ++i;
    } else if (text.substr(i).starts_with(closer)) {
      return multiline ? text.find_first_not_of(quote, i) : i + 1;
    }
  }
  return npos;
}

/// toml++ recurses over dotted keys without a limit, so depth is measured before it runs.
std::optional<std::size_t> position_nested_too_deep(std::string_view text) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t i = 0; i < text.size();) {
    const char c = text[i];
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') --brackets;
    if (c == '.') ++dots;
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (std::max(brackets, dots) > max_nesting) return i;

    if (c == '"' || c == '\'') {
      i = end_of_string(text, i);
    } else {
      i = c == '#' ? text.find('\n', i) : i + 1;
    }
  }
  return std::nullopt;
}

/// The parser's complaint, less what it quotes from the file, which may be part of a password.
std::string without_values(std::string_view complaint) {
  complaint = complaint.substr(0, complaint.find(", saw "));
  const bool quotes_keys_or_syntax = complaint.find(": expected ") != npos ||
                                     complaint.find(": cannot redefine ") != npos ||
                                     complaint.find(": cannot insert ") != npos;
  const std::size_t open = complaint.find('\'');
  if (quotes_keys_or_syntax || open == npos) return std::string(complaint);
  return fmt::format("{}(...){}", complaint.substr(0, open),
                     complaint.substr(complaint.rfind('\'') + 1));
}

std::string_view line_at(std::string_view text, std::size_t number) {
  for (; number > 1; --number) text.remove_prefix(std::min(text.size(), text.find('\n') + 1));
  return text.substr(0, text.find('\n'));
}

std::string_view hint_for(std::string_view complaint, std::string_view line) {
  if (complaint.find("utf-8") != npos) return "; save the file as UTF-8";
  if (line.find("\u00A0") != npos) return "; the line has a no-break space in it";
  if (complaint.find("escape sequence") != npos) return "; put text with backslashes in '...'";
  const std::size_t equals = line.find('=');
  if (equals == npos || complaint.find(": cannot ") != npos) return "";
  const std::size_t value = line.find_first_not_of(" \t\r", equals + 1);
  const bool bare = value != npos && std::string_view("\"'[{").find(line[value]) == npos;
  return bare ? R"(; text, durations and sizes go in straight quotes, as in ttl = "10m")" : "";
}

}  // namespace

toml::table parse_document(std::string_view text, const std::filesystem::path& file) {
  if (text.starts_with("SQLite format 3")) {
    throw OptionError(
        fmt::format("{0}: this is a database; make a configuration for it with: "
                    "levee init {0} > levee.toml",
                    file.string()));
  }
  if (text.size() > max_file_size) {
    throw OptionError(
        fmt::format("{}: the file is over {} MiB", file.string(), max_file_size >> 20U));
  }
  if (const auto position = position_nested_too_deep(text)) {
    throw OptionError(fmt::format("{}:{}: nested more than {} deep", file.string(),
                                  std::ranges::count(text.substr(0, *position), '\n') + 1,
                                  max_nesting));
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    throw OptionError(fmt::format("{}:{}: {}{}", file.string(), line,
                                  without_values(error.description()),
                                  hint_for(error.description(), line_at(text, line))));
  }
}

}  // namespace levee::config
