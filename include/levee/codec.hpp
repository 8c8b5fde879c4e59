#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace levee {

/// Turns a T into bytes for the shared tier, and those or a row's JSON into a T. Specialise it with
/// `static T decode(std::string_view)` and, for a loader's values in a group,
/// `static std::string encode(const T&)`. What `decode` throws fails the read of a row, and makes
/// an entry of the shared tier a miss.
template <class T>
struct Codec;

template <>
struct Codec<std::string> {
  static std::string encode(const std::string& text) { return text; }
  static std::string decode(std::string_view bytes) { return std::string(bytes); }
};

/// As decimal text.
template <class T>
  requires(std::is_arithmetic_v<T> && !std::same_as<T, bool>)
struct Codec<T> {
  static std::string encode(T number) {
    std::array<char, 64> digits;
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
  }
  static T decode(std::string_view text) {
    T number{};
    const char* const end = std::to_address(text.end());
    const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
    if (error != std::errc() || stop != end)
      throw std::invalid_argument("not a number of the cache's type");
    return number;
  }
};

/// The object's own bytes, for a struct with no pointers: `template <> struct Codec<T> :
/// BytesCodec<T> {};`. Change the cache's `version` whenever its layout changes.
template <class T>
  requires std::is_trivially_copyable_v<T>
struct BytesCodec {
  static std::string encode(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
  static T decode(std::string_view bytes) {
    std::array<char, sizeof(T)> copy;
    if (bytes.size() != copy.size())
      throw std::invalid_argument("not the size of the cache's type");
    bytes.copy(copy.data(), copy.size());
    return std::bit_cast<T>(copy);
  }
};

namespace detail {

template <class T>
concept HasCodec = requires(const T& value, std::string_view bytes) {
  { Codec<T>::encode(value) } -> std::convertible_to<std::string>;
  { Codec<T>::decode(bytes) } -> std::convertible_to<T>;
};

}  // namespace detail
}  // namespace levee
