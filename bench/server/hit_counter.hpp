#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/program.hpp"

namespace levee::bench {

/// Counts the values in a stream of replies to GET and MGET, however it is split up.
class HitCounter {
 public:
  /// Returns how many values end within `bytes`. Throws on a nil or an error.
  std::size_t feed(std::string_view bytes) {
    std::size_t hits = 0;
    while (!bytes.empty()) {
      if (unread_value_bytes_ == 0) {
        read_header(bytes);
        continue;
      }
      const std::size_t skipped = std::min(unread_value_bytes_, bytes.size());
      bytes.remove_prefix(skipped);
      unread_value_bytes_ -= skipped;
      hits += unread_value_bytes_ == 0 ? 1 : 0;
    }
    return hits;
  }

 private:
  static constexpr std::string_view line_end = "\r\n";

  void read_header(std::string_view& bytes) {
    const std::size_t newline = bytes.find('\n');
    std::string_view line = bytes.substr(0, std::min(newline, bytes.size() - 1) + 1);
    bytes.remove_prefix(line.size());
    if (newline == std::string_view::npos || !split_header_.empty()) {
      line = split_header_.append(line);
    }
    if (newline != std::string_view::npos) {
      accept_header(line.substr(0, line.size() - line_end.size()));
      split_header_.clear();
    }
  }

  void accept_header(std::string_view header) {
    if (header.starts_with('$') && !header.starts_with("$-")) {
      unread_value_bytes_ = parse_count(header.substr(1)) + line_end.size();
    } else if (!header.starts_with('*')) {
      throw std::runtime_error("a reply was not a hit: " + std::string(header));
    }
  }

  std::string split_header_;
  std::size_t unread_value_bytes_ = 0;
};

}  // namespace levee::bench
