#pragma once

#include <string>
#include <string_view>

namespace levee {

/// Makes a T from a row's JSON, once, when the row is loaded. Specialise it with
/// `static T decode(std::string_view json)`. What that throws fails the read of that key.
template <class T>
struct Codec;

template <>
struct Codec<std::string> {
  static std::string decode(std::string_view json) { return std::string(json); }
};

}  // namespace levee
