#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "source/table.hpp"
#include "text/bytes.hpp"

namespace levee::follow::mysql {

using text::Bytes;
using text::Malformed;

/// How a column's values lie in the binlog.
struct Field {
  /// Takes its share of a table map's metadata. Nothing for a type whose size Levee cannot tell.
  static std::optional<Field> read(std::uint8_t type, Bytes& metadata);

  /// Takes a value from a row, and returns it without any length before it.
  std::string_view take(Bytes& row) const;
  /// As a key spells the value. Nothing if Levee cannot tell.
  [[nodiscard]] std::optional<std::string> spell(const source::Column& column,
                                                 std::string_view value) const;

  [[nodiscard]] bool is_json() const;

  std::uint8_t type = 0;
  /// The value's, or else that of the length before it.
  std::size_t size = 0;
  bool has_length = false;
  /// For a decimal, its digits before the point. For fixed binary, its bytes.
  std::size_t width = 0;
  /// Digits after the point.
  std::size_t scale = 0;
};

/// Whether `spell` can tell most values of the column.
bool can_spell(const source::Column& column);

}  // namespace levee::follow::mysql
