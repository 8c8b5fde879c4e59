#pragma once

#include <charconv>
#include <memory>
#include <optional>
#include <string_view>

namespace levee::text {

/// The number that the whole of `text` spells, if `Number` can hold it.
template <class Number>
std::optional<Number> read_number(std::string_view text) {
  Number value{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace levee::text
