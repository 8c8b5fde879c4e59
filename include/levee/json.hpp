#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <levee/codec.hpp>

// No other header includes this, so only an app that does needs nlohmann/json.

namespace levee {

/// For a type that nlohmann/json converts: `template <> struct Codec<T> : JsonCodec<T> {};`. It
/// also reads a table's rows.
template <class T>
struct JsonCodec {
  static std::string encode(const T& value) { return nlohmann::json(value).dump(); }
  static T decode(std::string_view json) { return nlohmann::json::parse(json).template get<T>(); }
};

}  // namespace levee
