#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "coherence/store_requests.hpp"

// The little that a store knows of an item.

namespace levee::shared {

inline std::string_view header_of(std::string_view item) {
  return item.substr(0, coherence::item_header_size);
}

/// As a header has it. Such bytes are in the same order as their numbers.
inline std::string big_endian(std::uint64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

inline bool is_outdated(std::string_view item, std::uint64_t lineage,
                        coherence::Position position) {
  if (item.size() < coherence::item_header_size) return !item.empty();
  return item.substr(coherence::item_stamp_offset, 8) != big_endian(lineage) ||
         item.substr(coherence::item_stamp_offset + 8, 8) < big_endian(position);
}

}  // namespace levee::shared
