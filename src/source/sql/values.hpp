#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// From the text in which a server gives a value to its JSON, and to its spelling in a key.

namespace levee::source::sql {

struct Format {
  enum class Kind : std::uint8_t {
    number,  ///< An integer or a decimal, perhaps with leading zeros.
    real,
    boolean,  ///< `t` or `f`
    flag,     ///< An integer, of which 0 and 1 are booleans.
    text,
    padded,  ///< Text whose trailing spaces mean nothing.
    json,
    bytes,
    hex,   ///< `\x` and two digits for each byte
    time,  ///< A date, a time or both, perhaps with an offset.
    utc_time,
  };

  bool operator==(const Format&) const = default;

  Kind kind = Kind::text;
  /// If set, the value is a PostgreSQL array of that kind, with this between its elements.
  char delimiter = 0;
};

/// False, leaving `out` unusable, if the value is malformed or holds text that is not UTF-8.
[[nodiscard]] bool append_value(std::string& out, Format format, std::string_view value);

/// As in JSON, but with no quotes or escapes, and bytes as they are.
std::string spelling_of(Format format, std::string_view value);

/// The reverse of `Kind::hex`.
std::string to_hex(std::string_view bytes);

}  // namespace levee::source::sql
