#include "source/row_json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>

#include <nlohmann/json.hpp>

namespace levee::source::json {
namespace {

template <class Number>
std::string_view digits_of(Number value, std::array<char, 32>& buffer) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
}

/// The length of the multi-byte character that starts `text`, or 0 if it is not well-formed UTF-8.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2 + std::size_t{lead >= 0xE0} + std::size_t{lead >= 0xF0};
  if (text.size() < length) return 0;
  unsigned code = lead & (0x7FU >> length);
  for (const char c : text.substr(1, length - 1)) {
    const auto next = static_cast<unsigned char>(c);
    if ((next & 0xC0U) != 0x80) return 0;
    code = code << 6U | (next & 0x3FU);
  }
  constexpr std::array<unsigned, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

void append_escape(std::string& out, unsigned char c) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  constexpr std::string_view hex = "0123456789abcdef";
  if (const auto at = special.find(static_cast<char>(c)); at != std::string_view::npos) {
    out += {'\\', letters[at]};
  } else {
    out += {'\\', 'u', '0', '0', hex[c >> 4U], hex[c & 15U]};
  }
}

}  // namespace

void append_integer(std::string& out, std::int64_t value) {
  std::array<char, 32> buffer;
  out += digits_of(value, buffer);
}

void append_real(std::string& out, double value) {
  if (std::isnan(value)) {
    out += "\"NaN\"";
  } else if (std::isinf(value)) {
    out += value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  } else {
    std::array<char, 32> buffer;
    const std::string_view digits = digits_of(value, buffer);
    out += digits;
    if (digits.find_first_of(".e") == std::string_view::npos) out += ".0";
  }
}

bool append_text(std::string& out, std::string_view text) {
  out += '"';
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size();) {
    const auto c = static_cast<unsigned char>(text[i]);
    if (c >= 0x80) {
      const std::size_t length = character_length(text.substr(i));
      if (length == 0) return false;
      i += length;
    } else if (c < 0x20 || c == '"' || c == '\\') {
      out += text.substr(copied, i - copied);
      append_escape(out, c);
      copied = ++i;
    } else {
      ++i;
    }
  }
  out += text.substr(copied);
  out += '"';
  return true;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length =
        static_cast<unsigned char>(text[0]) < 0x80 ? 1 : character_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

void append_binary(std::string& out, std::string_view bytes) {
  constexpr std::string_view alphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  out += '"';
  std::size_t at = out.size();
  out.append((bytes.size() + 2) / 3 * 4, '=');
  for (; !bytes.empty(); at += 4) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size());
    unsigned group = 0;
    for (std::size_t i = 0; i < count; ++i) {
      group |= unsigned{static_cast<unsigned char>(bytes[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i <= count; ++i) out[at + i] = alphabet[group >> (18 - 6 * i) & 63U];
    bytes.remove_prefix(count);
  }
  out += '"';
}

bool is_document(std::string_view text) {
  // The parser skips a byte order mark and stops at a NUL. Nested, neither would be valid.
  return !text.starts_with('\xEF') && text.find('\0') == std::string_view::npos &&
         nlohmann::json::accept(text);
}

}  // namespace levee::source::json
