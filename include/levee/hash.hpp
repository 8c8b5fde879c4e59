#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace levee {
namespace detail {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) noexcept;

inline std::uint64_t hash_word(std::uint64_t word, std::uint64_t seed) noexcept {
  const auto fold = [](std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  };
  // One round leaves keys with a regular stride bunched in the low bits.
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  return fold(fold(word ^ seed, golden_ratio), golden_ratio);
}

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

}  // namespace detail

/// The default hash: of strings, pairs, tuples and anything that std::hash takes. Each cache has a
/// random seed, so keys cannot be chosen to collide.
struct Hash {
  template <class K>
  std::uint64_t operator()(const K& key, std::uint64_t seed) const {
    if constexpr (std::is_class_v<K> && std::convertible_to<const K&, std::string_view>) {
      return detail::hash_bytes(key, seed);
    } else if constexpr (detail::TupleLike<K>) {
      std::apply([&](const auto&... part) { ((seed = (*this)(part, seed)), ...); }, key);
      return seed;
    } else {
      return detail::hash_word(std::hash<K>{}(key), seed);
    }
  }
};

}  // namespace levee
