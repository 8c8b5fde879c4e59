#pragma once

#include <cstddef>
#include <string>

#include "engine/upkeep/key_list.hpp"

// What a cache's file in `state_dir` holds: a signature, the format's version, the ids of its keys
// with the hottest first, and a checksum of all that.

namespace levee::engine {

inline constexpr std::size_t most_state_bytes = std::size_t{64} << 20U;

std::string encode_state(const KeyList& keys);
/// Throws std::runtime_error, saying what is wrong with it.
KeyList decode_state(std::string_view file);

}  // namespace levee::engine
