#pragma once

#include <cstddef>
#include <string_view>

namespace levee::text {

/// Takes the same time wherever the two differ.
inline bool is_secret(std::string_view attempt, std::string_view secret) {
  volatile std::size_t difference = attempt.size() ^ secret.size();
  for (std::size_t i = 0; i < secret.size(); ++i) {
    const char tried = i < attempt.size() ? attempt[i] : '\0';
    difference = difference | static_cast<unsigned char>(tried ^ secret[i]);
  }
  return difference == 0;
}

}  // namespace levee::text
