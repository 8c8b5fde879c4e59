#pragma once

#include <charconv>
#include <cstddef>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace levee::bench {

using Arguments = std::vector<std::string>;

inline std::size_t parse_count(const std::string& text) {
  std::size_t count = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc{} || stop != end) {
    throw std::invalid_argument("not a count: " + text);
  }
  return count;
}

/// Runs `body` on the arguments after the program's name. An exception becomes exit status 1.
inline int run_program(int argc, char** argv, void (*body)(const Arguments&)) {
  try {
    body(Arguments(argv + 1, argv + argc));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace levee::bench
