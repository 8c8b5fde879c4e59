#include <cstdint>
#include <cstdlib>

#include "resp/reply_text.hpp"

using levee::test::show_replies;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view stream(reinterpret_cast<const char*>(data) + 1, size - 1);
  constexpr levee::resp::ReplyLimits limits{64, 32, 2048, 4};
  if (show_replies(stream, size, limits) != show_replies(stream, data[0] % 16 + 1, limits)) {
    std::abort();
  }
  return 0;
}
