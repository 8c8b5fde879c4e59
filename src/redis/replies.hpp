#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "resp/reply.hpp"

// Reading replies without trusting their shape: what is not there is null.

namespace levee::redis {

using resp::Reply;

inline const Reply& element(const Reply& array, std::size_t index) {
  static const Reply null;
  return index < array.elements.size() ? array.elements[index] : null;
}

/// Of an array in which names and values take turns.
inline std::string_view field(const Reply& map, std::string_view name) {
  for (std::size_t i = 0; i + 1 < map.elements.size(); i += 2) {
    if (map.elements[i].text == name) return map.elements[i + 1].text;
  }
  return {};
}

/// An error's first word.
inline std::string_view code_of(const Reply& reply) {
  return reply.is_error() ? std::string_view(reply.text).substr(0, reply.text.find(' ')) : "";
}

inline Reply error_reply(std::string text) {
  return {.type = Reply::Type::error, .text = std::move(text)};
}

}  // namespace levee::redis
