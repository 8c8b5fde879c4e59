#include <cstdint>
#include <cstdlib>

#include "resp/parse_all.hpp"

using levee::test::parse_all;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view stream(reinterpret_cast<const char*>(data) + 1, size - 1);
  constexpr levee::resp::Limits limits{16, 64, 256, 64};
  const levee::test::ParsedStream whole = parse_all(stream, SIZE_MAX, limits);
  if (parse_all(stream, data[0] % 16 + 1, limits) != whole) std::abort();

  for (const levee::test::Words& words : whole.requests) {
    const auto again = parse_all(levee::test::encode(words), SIZE_MAX, {16, 64, 4096, 64});
    if (again.requests.size() != 1 || again.requests[0] != words) std::abort();
  }
  return 0;
}
