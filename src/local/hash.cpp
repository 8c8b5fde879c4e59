#include <levee/hash.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace levee::detail {

std::uint64_t xxh3(std::string_view bytes, std::uint64_t seed) noexcept {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace levee::detail
