#include "follow/mysql/fields.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "follow/mysql/gtid.hpp"
#include "source/sql/tokens.hpp"
#include "source/sql/values.hpp"

namespace levee::follow::mysql {
namespace {

namespace types {
enum : std::uint8_t {
  int8 = 1,
  int16 = 2,
  int32 = 3,
  float32 = 4,
  float64 = 5,
  int64 = 8,
  int24 = 9,
  date = 10,
  year = 13,
  varchar = 15,
  bit = 16,
  timestamp = 17,
  datetime = 18,
  time = 19,
  compressed_blob = 140,
  compressed_varchar = 141,
  vector = 242,
  json = 245,
  decimal = 246,
  enumeration = 247,
  set = 248,
  blob = 252,
  fixed_string = 254,
  geometry = 255,
};
}  // namespace types

/// A decimal keeps each nine digits in four bytes.
std::size_t bytes_for_digits(std::size_t digits) {
  constexpr std::array<std::size_t, 9> for_the_rest{0, 1, 1, 2, 2, 3, 3, 4, 4};
  return digits / 9 * 4 + for_the_rest[digits % 9];
}

/// CHAR, BINARY, ENUM and SET share a type, and have their own in the metadata.
Field read_fixed_string(Bytes& metadata) {
  constexpr unsigned borrowed = 0x30;  // these two bits of the type hold those of a long length
  const unsigned first = metadata.byte();
  const std::size_t length = metadata.byte() | ((first & borrowed) ^ borrowed) << 4U;
  const auto type = static_cast<std::uint8_t>(first | borrowed);
  if (type == types::enumeration || type == types::set) return {type, length};
  return {type, length > 255 ? 2U : 1U, true, length};
}

std::string spell_integer(const source::Column& column, std::string_view value) {
  const std::uint64_t bits = Bytes(value).little_endian(value.size());
  if (column.type.find("unsigned") != std::string::npos) return fmt::to_string(bits);
  const std::size_t spare = 64 - 8 * value.size();
  return fmt::to_string(static_cast<std::int64_t>(bits << spare) >> spare);
}

std::string spell_decimal(const Field& field, std::string_view value) {
  // The first bit is set for a positive number, and a negative one has all its bits inverted.
  std::string plain(value);
  const bool is_negative = (Bytes(value).byte() & 0x80U) == 0;
  plain[0] = static_cast<char>(plain[0] ^ 0x80);
  for (char& byte : plain) byte = static_cast<char>(is_negative ? ~byte : byte);
  Bytes bytes(plain);
  std::string digits = "0";
  const auto add = [&](std::size_t count) {
    if (count > 0)
      digits += fmt::format("{:0{}}", bytes.big_endian(bytes_for_digits(count)), count);
  };
  add(field.width % 9);
  for (std::size_t i = 0; i < field.width / 9; ++i) add(9);
  if (field.scale > 0) digits += '.';
  for (std::size_t i = 0; i < field.scale / 9; ++i) add(9);
  add(field.scale % 9);
  return (is_negative ? "-" : "") +
         source::sql::spelling_of({source::sql::Format::Kind::number}, digits);
}

std::string spell_moment(const Field& field, std::string_view value) {
  using Kind = source::sql::Format::Kind;
  Bytes bytes(value);
  std::string text = "0000-00-00 00:00:00";
  if (field.type == types::datetime) {
    const std::uint64_t bits = bytes.big_endian(5);
    const std::uint64_t months = bits >> 22U & 0x1FFFFU;
    text = fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", months / 13, months % 13,
                       bits >> 17U & 31U, bits >> 12U & 31U, bits >> 6U & 63U, bits & 63U);
  } else if (const auto seconds = static_cast<std::time_t>(bytes.big_endian(4)); seconds != 0) {
    text = fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(seconds));
  }
  if (const std::size_t size = bytes.rest().size(); size > 0) {
    text += fmt::format(".{:0{}}", bytes.big_endian(size), 2 * size);
  }
  return source::sql::spelling_of({field.type == types::datetime ? Kind::time : Kind::utc_time},
                                  text);
}

std::optional<std::string> spell_label(const source::Column& column, std::string_view value) {
  std::vector<std::string> labels{""};
  for (auto& token : source::sql::tokenize(column.type, source::sql::Dialect::mysql)) {
    if (token.kind == source::sql::Token::Kind::literal) labels.push_back(std::move(token.name));
  }
  const std::uint64_t index = Bytes(value).little_endian(value.size());
  // The catalog shows ? for a character of four bytes, and escapes others in a way of its own.
  if (index >= labels.size() || column.type.find_first_of("?\\") != std::string::npos)
    return std::nullopt;
  return labels[index];
}

bool differs_from_ascii(const source::Column& column) {
  return column.charset == "swe7" || column.charset == "ucs2" ||
         column.charset.starts_with("utf16") || column.charset == "utf32";
}

std::optional<std::string> spell_string(const Field& field, const source::Column& column,
                                        std::string_view value) {
  using Holds = source::Column::Holds;
  std::string text(value);
  if (column.holds == Holds::text) {
    const bool is_ascii = std::ranges::all_of(value, [](unsigned char c) { return c < 0x80; });
    const bool is_utf8 =
        column.charset.starts_with("utf8") || (is_ascii && !differs_from_ascii(column));
    return is_utf8 ? std::optional(std::move(text)) : std::nullopt;
  }
  // The binlog leaves out the zeros at the end of a fixed string.
  text.resize(std::max(text.size(), field.width));
  if (column.holds == Holds::uuids && text.size() == 16) return uuid_text(text);
  return column.holds == Holds::bytes ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace

std::optional<Field> Field::read(std::uint8_t type, Bytes& metadata) {
  switch (type) {
    case types::int8:
    case types::year:
      return Field{type, 1};
    case types::int16:
      return Field{type, 2};
    case types::int24:
    case types::date:
      return Field{type, 3};
    case types::int32:
      return Field{type, 4};
    case types::int64:
      return Field{type, 8};
    case types::float32:
    case types::float64:
      return Field{type, metadata.byte()};
    case types::bit: {
      const std::size_t odd_bits = metadata.byte();
      return Field{type, metadata.byte() + std::min<std::size_t>(odd_bits, 1)};
    }
    case types::time:
    case types::timestamp:
    case types::datetime: {
      const std::size_t whole = type == types::time ? 3 : type == types::timestamp ? 4 : 5;
      return Field{type, whole + (metadata.byte() + 1U) / 2};
    }
    case types::decimal: {
      const std::size_t digits = metadata.byte();
      const std::size_t scale = metadata.byte();
      if (scale > digits) throw Malformed();
      return Field{type, bytes_for_digits(digits - scale) + bytes_for_digits(scale), false,
                   digits - scale, scale};
    }
    case types::varchar:
    case types::compressed_varchar:
      return Field{type, metadata.little_endian(2) > 255 ? 2U : 1U, true};
    case types::blob:
    case types::compressed_blob:
    case types::geometry:
    case types::json:
    case types::vector:
      return Field{type, metadata.byte(), true};
    case types::fixed_string:
      return read_fixed_string(metadata);
    default:
      // Among them are MariaDB's times of before 10.1, whose sizes the binlog does not give.
      return std::nullopt;
  }
}

std::string_view Field::take(Bytes& row) const {
  return row.take(has_length ? row.little_endian(size) : size);
}

std::optional<std::string> Field::spell(const source::Column& column,
                                        std::string_view value) const {
  switch (type) {
    case types::int8:
    case types::int16:
    case types::int24:
    case types::int32:
    case types::int64:
      return spell_integer(column, value);
    case types::year: {
      const unsigned since_1900 = Bytes(value).byte();
      return fmt::to_string(since_1900 == 0 ? 0 : 1900 + since_1900);
    }
    case types::bit:
      return fmt::to_string(Bytes(value).big_endian(value.size()));
    case types::decimal:
      return spell_decimal(*this, value);
    case types::date: {
      const std::uint64_t bits = Bytes(value).little_endian(3);
      return fmt::format("{:04}-{:02}-{:02}", bits >> 9U, bits >> 5U & 15U, bits & 31U);
    }
    case types::datetime:
    case types::timestamp:
      return spell_moment(*this, value);
    case types::enumeration:
      return spell_label(column, value);
    case types::varchar:
    case types::blob:
    case types::fixed_string:
      return spell_string(*this, column, value);
    default:
      return std::nullopt;
  }
}

bool Field::is_json() const { return type == types::json; }

bool can_spell(const source::Column& column) {
  using Holds = source::Column::Holds;
  if (column.holds == Holds::text)
    return !differs_from_ascii(column) && !column.type.starts_with("set(");
  if (column.holds != Holds::numbers && column.holds != Holds::anything) return true;
  return std::ranges::any_of(std::array{"decimal", "date", "timestamp"},
                             [&](const char* name) { return column.type.starts_with(name); });
}

}  // namespace levee::follow::mysql
