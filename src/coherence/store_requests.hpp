#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <levee/clock.hpp>

// What is asked of the shared tier. It holds an item for each key and a mark for each partition. To
// it both are only bytes, and empty bytes are none.

namespace levee::coherence {

/// A place in the log, under 2^53.
using Position = std::uint64_t;

/// An item's first bytes, which tell it from any other.
inline constexpr std::size_t item_header_size = 26;
/// Where the header has the item's lineage and then its position, each in 8 big-endian bytes.
inline constexpr std::size_t item_stamp_offset = 2;

/// What is under a key, and its partition's mark as it was then or earlier.
struct Found {
  bool has_failed = false;
  std::string item{};
  std::string mark{};
  /// A swap has replaced something that was no string of bytes.
  bool was_foreign = false;
};

/// Replaces a key's item if its header is `expected`.
struct Swap {
  std::string key;
  std::string expected;
  std::string item;
  Duration lifetime{0};
};

/// If a partition's mark is `expected`, removes outdated items and only then replaces the mark.
struct Sweep {
  /// The key's item goes unless it is of the sweep's lineage, and its position is at least this.
  struct Removal {
    std::string key;
    Position position;
  };

  std::size_t partition = 0;
  std::string expected{};
  std::string mark{};
  Duration lifetime{0};
  std::uint64_t lineage = 0;
  std::vector<Removal> removals{};
};

}  // namespace levee::coherence
