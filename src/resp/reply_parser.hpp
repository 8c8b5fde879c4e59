#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "resp/reply.hpp"

namespace levee::resp {

struct ReplyLimits {
  /// Room for the largest value and what is stored with it.
  std::size_t max_string_bytes = std::size_t{65} << 20;
  std::size_t max_line_bytes = std::size_t{64} << 10;
  /// Of the memory that one reply takes.
  std::size_t max_reply_bytes = std::size_t{1} << 30;
  std::size_t max_depth = 16;
};

/// Reads what a server sends in RESP2. It looks at each byte once, however the stream is cut up.
class ReplyParser {
 public:
  explicit ReplyParser(ReplyLimits limits = {}) : limits_(limits) {}

  /// Takes all of `input` and appends the replies that it completes. False, from then on, if the
  /// stream is malformed or passes a limit.
  bool feed(std::string_view input, std::vector<Reply>& replies);

  [[nodiscard]] std::string_view error() const { return error_; }

 private:
  struct OpenArray {
    Reply reply;
    std::size_t length;
  };

  // Each says whether `value_` is now complete.
  bool read_line(std::string_view& input);
  bool read_string(std::string_view& input);
  bool begin_value(char type, std::string_view rest);
  bool refuse(std::string_view why);

  bool charge(std::size_t count, std::size_t size);
  void finish_value(std::vector<Reply>& replies);

  ReplyLimits limits_;
  std::string line_;
  Reply value_;
  /// Of the string being read, with its line end.
  std::size_t string_left_ = 0;
  std::vector<OpenArray> arrays_;
  std::size_t reply_bytes_ = 0;
  std::string_view error_;
};

}  // namespace levee::resp
