#include "follow/postgres/pgoutput.hpp"
#include "fuzz/feed.hpp"

using namespace levee;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const follow::Taps taps = test::taps_on("0");
  follow::postgres::Decoder decoder;
  test::decode_stream(data, size, taps, [&](const std::string& message, follow::Backlog& backlog) {
    if (message.starts_with('1')) follow::postgres::visibility_in(message)({7});
    // Most are spared finding the header.
    const bool is_bare = message.empty() || message[0] <= 'Z';
    decoder.decode(is_bare ? 'w' + std::string(24, '\0') + message : message, taps, backlog);
  });
  return 0;
}
