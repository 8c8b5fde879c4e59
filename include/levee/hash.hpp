#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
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
    constexpr bool is_text = std::same_as<K, std::string> || std::same_as<K, std::string_view>;
    if constexpr (!is_text && std::is_default_constructible_v<std::hash<K>>) {
      return detail::hash_word(std::hash<K>{}(key), seed);
    } else if constexpr (detail::TupleLike<K>) {
      std::apply([&](const auto&... part) { ((seed = (*this)(part, seed)), ...); }, key);
      return seed;
    } else {
      static_assert(std::convertible_to<const K&, std::string_view>,
                    "the key type needs a std::hash, or a hasher as the cache's third argument");
      return detail::hash_bytes(key, seed);
    }
  }
};

}  // namespace levee
