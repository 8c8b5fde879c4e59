// The cache, keys and values that the speed and memory benchmarks share.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <levee/local_cache.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace levee::bench {

using Value = std::array<char, 100>;

inline Value fresh_value(std::size_t seed) {
  Value value;
  value.fill(static_cast<char>(seed));
  return value;
}

struct IntegerKeys {
  using Stored = std::uint64_t;
  static constexpr std::size_t width = sizeof(Stored);

  static Stored decode(const char* bytes) {
    Stored key = 0;
    std::memcpy(&key, bytes, width);
    return key;
  }
};

struct StringKeys {
  using Stored = std::string;
  static constexpr std::size_t width = 20;

  static std::string_view decode(const char* bytes) { return {bytes, width}; }
};

template <typename Keys>
using Cache = LocalCache<typename Keys::Stored, Value>;

template <typename Keys>
Cache<Keys> make_cache(std::size_t capacity) {
  return Cache<Keys>({.max_entries = capacity, .ttl = std::chrono::minutes(10)});
}

/// Calls `body` with an IntegerKeys or a StringKeys.
template <typename Body>
void with_key_type(const std::string& name, Body body) {
  if (name == "integer") {
    body(IntegerKeys{});
  } else if (name == "string") {
    body(StringKeys{});
  } else {
    throw std::invalid_argument("unknown key type: " + name);
  }
}

}  // namespace levee::bench
