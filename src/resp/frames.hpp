#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// Replies in RESP2 or RESP3 as the bytes that they came in, for passing on unchanged.

namespace levee::resp {

/// Finds where each reply ends, looking at each byte once however the stream is cut up.
class Framer {
 public:
  static constexpr std::size_t incomplete = 0;
  static constexpr std::size_t malformed = SIZE_MAX;

  /// The length of the reply at the front of `input`. After `incomplete`, the next call must bring
  /// the same bytes and more.
  std::size_t next(std::string_view input);

 private:
  std::size_t offset_ = 0;
  std::uint64_t values_left_ = 1;
};

// These take a whole reply.

inline bool is_error(std::string_view frame) {
  return frame.front() == '-' || frame.front() == '!';
}
inline bool is_null(std::string_view frame) { return frame == "$-1\r\n" || frame == "_\r\n"; }
/// Of a string, an error or a number.
std::string_view text_of(std::string_view frame);
std::optional<std::int64_t> integer_of(std::string_view frame);
/// Of an array, a set or a push. Anything else has none.
std::vector<std::string_view> elements_of(std::string_view frame);

}  // namespace levee::resp
