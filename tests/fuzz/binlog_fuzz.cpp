#include "follow/mysql/binlog.hpp"
#include "follow/mysql/gtid.hpp"
#include "fuzz/feed.hpp"

using namespace levee;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const follow::Taps taps = test::taps_on(follow::mysql::tap_name("", ""));
  follow::mysql::Decoder decoder(0, size % 2 == 0);
  test::decode_stream(data, size, taps, [&](const std::string& message, follow::Backlog& backlog) {
    if (message.empty() || message[0] == '\0') return decoder.decode(message, taps, backlog);
    if (message[0] == '\1')
      static_cast<void>(follow::mysql::GtidSet(message.substr(1)).contains({}));
    // The rest are spared finding a header, a table's id and its name.
    std::string event(19, '\0');
    event[4] = message[0];
    event[13] = 1;
    const std::size_t zeros = message[0] == 19                       ? 12
                              : message[0] == 2                      ? 14
                              : message[0] >= 23 && message[0] <= 32 ? 8
                                                                     : 0;
    decoder.decode(event.append(zeros, '\0').append(message, 1), taps, backlog);
  });
  return 0;
}
