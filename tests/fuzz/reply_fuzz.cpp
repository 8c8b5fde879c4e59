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
  const auto frames = levee::test::frames_of(stream, size);
  if (frames != levee::test::frames_of(stream, data[0] % 16 + 1)) std::abort();
  for (const std::string_view frame : frames) {
    for (const std::string_view element : levee::resp::elements_of(frame)) {
      if (levee::resp::text_of(element).size() >= frame.size()) std::abort();
    }
    if (levee::resp::integer_of(frame) && frame.front() != ':') std::abort();
  }
  return 0;
}
