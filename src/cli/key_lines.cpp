#include "cli/key_lines.hpp"

#include <cerrno>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <system_error>

#include <fmt/format.h>

namespace levee::cli {
namespace {

std::string_view key_in(std::string_view line) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; line.starts_with(mark)) {
    line.remove_prefix(mark.size());
  }
  if (line.find('\0') != std::string_view::npos || line.starts_with("\x1F\x8B") ||
      line.starts_with("\x28\xB5\x2F\xFD") || line.starts_with("BZh91AY")) {
    throw std::invalid_argument(
        "this is not plain text; if it is compressed or UTF-16, pipe it through zcat, xzcat or "
        "iconv, and give - as its name");
  }
  line = line.substr(0, line.find_last_not_of("\r\n") + 1);
  if (line.find('\r') != std::string_view::npos) {
    throw std::invalid_argument("lines must end in LF or CRLF, not in CR alone");
  }
  return line.find_first_not_of(" \t") == std::string_view::npos ? "" : line;
}

void read_lines(std::istream& input, const std::string& name,
                const std::function<void(std::string_view)>& take) {
  constexpr std::size_t longest_line = 65'536;
  std::string buffer(longest_line + 1, '\0');
  for (std::size_t line = 1; input.good(); ++line) {
    input.getline(buffer.data(), std::ssize(buffer));
    if (input.bad()) throw std::system_error(errno, std::generic_category(), "cannot read " + name);
    try {
      const auto size = static_cast<std::size_t>(input.gcount()) - (input.good() ? 1 : 0);
      const std::string_view key = key_in({buffer.data(), size});
      if (input.fail() && !input.eof()) throw std::invalid_argument("the key is over 64 KiB");
      if (!key.empty()) take(key);
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(fmt::format("{}:{}: {}", name, line, error.what()));
    }
  }
}

}  // namespace

void read_key_lines(const std::string& name, const std::function<void(std::string_view)>& take) {
  if (name == "-") {
    std::ios::sync_with_stdio(false);  // or std::cin reads a byte at a time
    return read_lines(std::cin, "standard input", take);
  }
  std::ifstream file(name, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + name);
  read_lines(file, name, take);
}

}  // namespace levee::cli
