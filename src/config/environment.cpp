#include "config/environment.hpp"

#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>

namespace levee::config {

std::string expand(std::string_view text, Secrecy secrecy) {
  constexpr std::string_view name_characters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  const std::size_t whole_size = text.size();
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      result += "${";
      text.remove_prefix(3);
    } else if (text.starts_with("${")) {
      const std::size_t end = text.find_first_not_of(name_characters, 2);
      if (end == 2 || end == std::string_view::npos || text[end] != '}') {
        throw std::invalid_argument("write ${NAME} to read the environment, or $${ for a plain ${");
      }
      const std::string name(text.substr(2, end - 2));
      const char* const value = std::getenv(name.c_str());
      if (value == nullptr) {
        // Within a longer secret, what looks like a name may be part of the secret.
        const bool quotable = secrecy == Secrecy::open || end + 1 == whole_size;
        throw std::invalid_argument(
            fmt::format("the environment variable {} is not set (write $${{ for a plain ${{)",
                        quotable ? name : "that it names"));
      }
      result += value;
      text.remove_prefix(end + 1);
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string escape(std::string_view literal) {
  std::string text;
  for (; !literal.empty(); literal.remove_prefix(1)) {
    text.append(literal.starts_with("${") ? 2 : 1, literal.front());
  }
  return text;
}

}  // namespace levee::config
