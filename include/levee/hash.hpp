#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace levee {
namespace detail {

inline constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;

inline std::uint64_t fold(std::uint64_t a, std::uint64_t b) noexcept {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

inline std::uint64_t hash_word(std::uint64_t word, std::uint64_t seed) noexcept {
  // One round leaves keys with a regular stride bunched in the low bits.
  return fold(fold(word ^ seed, golden_ratio), golden_ratio);
}

std::uint64_t xxh3(std::string_view bytes, std::uint64_t seed) noexcept;

/// Keys of the usual lengths are hashed in place, in a third of the instructions of a call to XXH3.
[[gnu::always_inline]] inline std::uint64_t hash_bytes(std::string_view bytes,
                                                       std::uint64_t seed) noexcept {
  const std::size_t size = bytes.size();
  if (size < 8 || size > 32) return xxh3(bytes, seed);
  const auto word_at = [&](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + offset, sizeof word);
    return word;
  };
  // Each factor is masked by a secret, so that no chosen key can zero a product or swap its
  // factors.
  const std::uint64_t secret = seed * golden_ratio;
  std::uint64_t state = seed;
  if (size > 16) state = fold(word_at(8) ^ state, word_at(size - 16) ^ secret);
  state = fold(word_at(0) ^ state, word_at(size - 8) ^ secret);
  return fold(state + size, golden_ratio);
}

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };  // NOLINT(*-type-traits)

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
