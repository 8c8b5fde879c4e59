#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace levee::resp {

/// What a server answers, in RESP2.
struct Reply {
  enum class Type : std::uint8_t { null, integer, text, error, array };

  [[nodiscard]] bool is_error() const { return type == Type::error; }

  Type type = Type::null;
  std::int64_t integer = 0;
  /// Of a string, a status or an error.
  std::string text{};
  std::vector<Reply> elements{};
};

}  // namespace levee::resp
