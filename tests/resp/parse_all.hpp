#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "resp/request_parser.hpp"
#include "resp/writer.hpp"

namespace levee::test {

using Words = std::vector<std::string>;

struct ParsedStream {
  std::vector<Words> requests;
  std::string error;
  bool operator==(const ParsedStream&) const = default;
};

inline std::string encode(const Words& words) {
  resp::Buffer buffer;
  resp::Writer out(buffer, resp::Protocol::resp2);
  out.array(words.size());
  for (const std::string& word : words) out.bulk(word);
  return std::string(buffer.view());
}

/// Parses a stream that arrives `piece` bytes at a time.
inline ParsedStream parse_all(std::string_view stream, std::size_t piece,
                              const resp::Limits& limits) {
  using enum resp::RequestParser::Status;
  ParsedStream result;
  resp::RequestParser parser;
  resp::Buffer input;
  while (true) {
    std::vector<std::string_view> arguments;
    const auto parsed = parser.parse(input.view(), limits, arguments);
    if (parsed.status == complete) {
      result.requests.emplace_back(arguments.begin(), arguments.end());
      input.consume(parsed.length);
    } else if (parsed.status == invalid || stream.empty()) {
      if (parsed.status == invalid) result.error = parser.error();
      return result;
    } else {
      input.append(stream.substr(0, piece));
      stream.remove_prefix(std::min(piece, stream.size()));
    }
  }
}

}  // namespace levee::test
