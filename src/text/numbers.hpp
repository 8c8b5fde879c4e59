#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace levee::text {

/// The number that the whole of `text` spells, if `Number` can hold it.
template <class Number>
std::optional<Number> read_number(std::string_view text) {
  Number value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace levee::text
