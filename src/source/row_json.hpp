#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The JSON spelling of column values, shared by every kind of database.

namespace levee::source::json {

void append_integer(std::string& out, std::int64_t value);

/// The shortest digits that read back as `value`, with a point or an exponent. What JSON has no
/// number for is a string: "Infinity", "-Infinity" or "NaN".
void append_real(std::string& out, double value);

/// False, leaving `out` unusable, if `text` is not UTF-8: JSON cannot hold it without loss.
[[nodiscard]] bool append_text(std::string& out, std::string_view text);

[[nodiscard]] bool is_utf8(std::string_view text);

/// A string in padded base64.
void append_binary(std::string& out, std::string_view bytes);

/// Whether `text` is one JSON value, so that it can be nested as it is.
[[nodiscard]] bool is_document(std::string_view text);

}  // namespace levee::source::json
