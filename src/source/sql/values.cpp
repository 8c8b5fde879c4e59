#include "source/sql/values.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>

#include <fmt/format.h>

#include "source/row_json.hpp"
#include "text/numbers.hpp"

namespace levee::source::sql {
namespace {

using Kind = Format::Kind;

constexpr std::string_view digits = "0123456789";

std::string_view without_trailing(char unwanted, std::string_view text) {
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

/// MySQL pads a ZEROFILL column, which is never negative.
std::string_view without_leading_zeros(std::string_view number) {
  while (number.size() > 1 && number[0] == '0' && number[1] != '.') number.remove_prefix(1);
  return number;
}

std::string from_hex(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size() / 2);
  for (std::size_t at = 2; at + 1 < text.size(); at += 2) {
    unsigned char byte = 0;
    std::from_chars(&text[at], &text[at + 1] + 1, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

/// `2024-01-02 03:04:05.500+00` becomes `2024-01-02T03:04:05.5Z`.
std::string iso_time(std::string_view value, bool is_utc) {
  const std::size_t colon = value.find(':');
  if (colon == std::string_view::npos) return std::string(value);
  const std::size_t end = std::min(value.size(), value.find_first_of("+- ", colon));
  std::string_view moment = value.substr(0, end);
  if (moment.find('.') != std::string_view::npos) {
    moment = without_trailing('.', without_trailing('0', moment));
  }
  std::string iso(moment);
  std::ranges::replace(iso, ' ', 'T');

  const std::string_view era = value.substr(std::min(value.size(), value.find(' ', end)));
  const std::string_view offset = value.substr(end, value.size() - end - era.size());
  if (is_utc || offset == "+00") return fmt::format("{}Z{}", iso, era);
  return fmt::format("{}{}{}{}", iso, offset, offset.size() == 3 ? ":00" : "", era);
}

bool append_number(std::string& out, std::string_view number) {
  // Only NaN and the infinities do not end in a digit.
  if (number.empty() || digits.find(number.back()) == std::string_view::npos) {
    return json::append_text(out, number);
  }
  out += without_leading_zeros(number);
  return true;
}

bool append_scalar(std::string& out, Kind kind, std::string_view value) {
  switch (kind) {
    case Kind::flag:
      if (value != "0" && value != "1") return append_number(out, value);
      [[fallthrough]];
    case Kind::boolean:
      out += value == "t" || value == "1" ? "true" : "false";
      return true;
    case Kind::number:
      return append_number(out, value);
    case Kind::real: {
      const auto real = text::read_number<double>(value);
      if (real) json::append_real(out, *real);
      return real.has_value();
    }
    case Kind::json:
      // MariaDB's JSON is text, which a session can store unchecked.
      if (!json::is_document(value)) return json::append_text(out, value);
      out += value;
      return true;
    case Kind::bytes:
      json::append_binary(out, value);
      return true;
    case Kind::hex:
      json::append_binary(out, from_hex(value));
      return true;
    case Kind::text:
      return json::append_text(out, value);
    default:
      return json::append_text(out, spelling_of({kind}, value));
  }
}

/// Removes an element, such as `7`, `NULL` or `"a \"b\""`, from the front of `rest`.
bool append_element(std::string& out, Format format, std::string_view& rest) {
  if (!rest.starts_with('"')) {
    const std::string_view element =
        rest.substr(0, rest.find_first_of(std::string{format.delimiter, '}'}));
    rest.remove_prefix(element.size());
    if (element != "NULL") return append_scalar(out, format.kind, element);
    out += "null";
    return true;
  }
  std::string element;
  for (rest.remove_prefix(1); !rest.starts_with('"'); rest.remove_prefix(1)) {
    if (rest.starts_with('\\')) rest.remove_prefix(1);
    if (rest.empty()) return false;
    element += rest.front();
  }
  rest.remove_prefix(1);
  return append_scalar(out, format.kind, element);
}

bool append_array(std::string& out, Format format, std::string_view rest) {
  // Bounds other than the usual come first, as in `[0:1]={7,8}`.
  if (rest.starts_with('[')) rest.remove_prefix(rest.find('=') + 1);
  while (!rest.empty()) {
    const char c = rest.front();
    if (c == '{' || c == '}' || c == format.delimiter) {
      out += c == format.delimiter ? ',' : c == '{' ? '[' : ']';
      rest.remove_prefix(1);
    } else if (!append_element(out, format, rest)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool append_value(std::string& out, Format format, std::string_view value) {
  return format.delimiter == 0 ? append_scalar(out, format.kind, value)
                               : append_array(out, format, value);
}

std::string spelling_of(Format format, std::string_view value) {
  if (format.delimiter != 0) return std::string(value);
  switch (format.kind) {
    case Kind::number:
    case Kind::flag:
      return std::string(without_leading_zeros(value));
    case Kind::real:
    case Kind::boolean: {
      std::string spelled;
      return append_scalar(spelled, format.kind, value) ? spelled : std::string(value);
    }
    case Kind::padded:
      return std::string(without_trailing(' ', value));
    case Kind::hex:
      return from_hex(value);
    case Kind::time:
    case Kind::utc_time:
      return iso_time(value, format.kind == Kind::utc_time);
    default:
      return std::string(value);
  }
}

std::string to_hex(std::string_view bytes) {
  std::string text = "\\x";
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace levee::source::sql
