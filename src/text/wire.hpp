#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "text/bytes.hpp"

// The pieces of which the stored formats are made.

namespace levee::text {

inline void put_word(std::string& out, std::uint64_t word) {
  for (int shift = 56; shift >= 0; shift -= 8) out += static_cast<char>(word >> shift);
}

inline std::uint64_t take_word(Bytes& bytes) { return bytes.big_endian(8); }

/// Seven bits to a byte, the lowest first.
inline void put_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

inline std::uint64_t take_number(Bytes& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint8_t byte = bytes.byte();
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  throw Malformed();
}

inline void put_text(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out += text;
}

inline std::string_view take_text(Bytes& bytes) { return bytes.take(take_number(bytes)); }

}  // namespace levee::text
