#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace levee::bench {

using Arguments = std::vector<std::string>;

inline std::size_t parse_count(std::string_view text) {
  std::size_t count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || stop != text.data() + text.size()) {
    throw std::invalid_argument("not a count: " + std::string(text));
  }
  return count;
}

/// The parts of a benchmark that its arguments choose: with none, all.
class Parts {
 public:
  Parts(const Arguments& arguments, const Arguments& all)
      : chosen_(arguments.empty() ? all : arguments) {
    std::string usage = "choose among:";
    for (const std::string& part : all) usage += ' ' + part;
    for (const std::string& word : chosen_) {
      if (std::ranges::count(all, word) == 0) throw std::invalid_argument(usage);
    }
  }

  [[nodiscard]] bool has(std::string_view part) const {
    return std::ranges::count(chosen_, part) > 0;
  }

 private:
  Arguments chosen_;
};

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
