#include "cli/init/toml.hpp"

#include <algorithm>
#include <cctype>

#include <levee/error.hpp>

#include "config/environment.hpp"
#include "source/row_json.hpp"
#include "text/names.hpp"

namespace levee::cli {

std::string replaced(std::string text, char from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, 1, to);
  }
  return text;
}

std::string toml_string(const std::string& text) {
  // TOML takes JSON's escapes, and needs one more.
  std::string json;
  if (!source::json::append_text(json, config::escape(text))) {
    throw OptionError("a name is not UTF-8");
  }
  return replaced(json, '\x7F', "\\u007f");
}

Names toml_strings(Names names) {
  for (std::string& name : names) name = toml_string(name);
  return names;
}

std::string bare(std::string_view name, std::string_view fallback) {
  std::string result = text::lower(name);
  std::ranges::replace_if(result, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return result.find_first_not_of('_') == std::string::npos ? std::string(fallback) : result;
}

std::string comment(const std::string& text) {
  std::string line = text::on_one_line(text);
  if (!source::json::is_utf8(line))
    std::ranges::replace_if(line, [](unsigned char c) { return c >= 0x80; }, '?');
  return "# " + line + '\n';
}

}  // namespace levee::cli
