#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace levee::text {

/// With `\xNN` for the bytes of characters that drive a terminal, break a line or reorder one.
inline std::string printable(std::string_view text, bool keeps_lines = false) {
  std::string shown;
  while (!text.empty()) {
    const auto is_within = [&](std::string_view first, std::string_view last) {
      const std::string_view start = text.substr(0, first.size());
      return start.size() == first.size() && start >= first && start <= last ? first.size() : 0;
    };
    const std::size_t unsafe =
        keeps_lines && text[0] == '\n'
            ? 0
            : std::max({is_within({"\0", 1}, "\x1F"), is_within("\x7F", "\x7F"),
                        is_within("\xC2\x80", "\xC2\x9F"),
                        is_within("\xE2\x80\xA8", "\xE2\x80\xAE"),
                        is_within("\xE2\x81\xA6", "\xE2\x81\xA9")});
    for (const char byte : text.substr(0, unsafe))
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    if (unsafe == 0) shown += text[0];
    text.remove_prefix(std::max<std::size_t>(unsafe, 1));
  }
  return shown;
}

}  // namespace levee::text
