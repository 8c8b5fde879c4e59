#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace levee::resp {

struct Limits {
  std::size_t max_arguments;
  std::size_t max_argument_bytes;
  std::size_t max_request_bytes;
  std::size_t max_inline_bytes;
};

/// Reads what clients send: an array of bulk strings, or a line of words as typed into telnet. A
/// request that passes a limit is refused as soon as its header says so.
class RequestParser {
 public:
  enum class Status : std::uint8_t { complete, incomplete, invalid };

  struct Parsed {
    Status status;
    /// Of a complete request, which may have no arguments.
    std::size_t length = 0;
  };

  /// Parses the request at the front of `input`, and appends its arguments if it is complete. They
  /// point into `input` or, for an inline request, into this parser until it parses another.
  ///
  /// After `incomplete`, the next call must bring the same bytes and more, or follow `restart`. The
  /// work is then linear however the request is cut up.
  Parsed parse(std::string_view input, const Limits& limits,
               std::vector<std::string_view>& arguments);
  void restart() noexcept { progress_ = {}; }

  [[nodiscard]] static bool is_inline(std::string_view request) { return request.front() != '*'; }

  /// Why the last request was invalid.
  [[nodiscard]] const std::string& error() const noexcept { return error_; }

 private:
  /// How much of an incomplete request is known to be well-formed.
  struct Progress {
    std::size_t offset = 0;
    std::size_t arguments_left = 0;
  };

  template <class Take>
  Parsed parse_array(std::string_view input, const Limits& limits, Take take);
  Parsed parse_inline(std::string_view input, const Limits& limits,
                      std::vector<std::string_view>& arguments);
  Parsed refuse(std::string_view why);
  Parsed refuse_over(std::string_view what, std::size_t limit);

  Progress progress_;
  std::string words_;
  std::string error_;
};

}  // namespace levee::resp
