#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "resp/buffer.hpp"

namespace levee::resp {

enum class Protocol : std::uint8_t { resp2 = 2, resp3 = 3 };

/// Appends values to a buffer, each in the nearest form that the protocol has.
class Writer {
 public:
  Writer(Buffer& out, Protocol protocol) noexcept : out_(out), protocol_(protocol) {}

  void bulk(std::string_view bytes) {
    char* const start = out_.reserve(longest_header + bytes.size() + 2).data();
    char* at = header(start, '$', bytes.size());
    at += bytes.copy(at, bytes.size());
    out_.commit(static_cast<std::size_t>(end_line(at) - start));
  }

  void integer(std::int64_t value) { line(':', value); }
  void array(std::size_t length) { line('*', length); }
  void map(std::size_t pairs) { is_resp3() ? line('%', pairs) : array(2 * pairs); }
  void null() { out_.append(is_resp3() ? "_\r\n" : "$-1\r\n"); }
  void boolean(bool value) {
    is_resp3() ? out_.append(value ? "#t\r\n" : "#f\r\n") : integer(value ? 1 : 0);
  }

  void status(std::string_view text) { text_line('+', text); }
  /// `text` starts with the error's code, such as ERR.
  void error(std::string_view text) { text_line('-', text); }

  /// Text for people, which redis-cli prints as it is.
  void document(std::string_view text) {
    if (!is_resp3()) {
      bulk(text);
      return;
    }
    constexpr std::string_view format = "txt:";
    line('=', format.size() + text.size());
    out_.append(format);
    out_.append(text);
    out_.append("\r\n");
  }

 private:
  static constexpr std::size_t longest_number = 20;
  static constexpr std::size_t longest_header = longest_number + 3;

  [[nodiscard]] bool is_resp3() const noexcept { return protocol_ == Protocol::resp3; }

  static char* end_line(char* at) noexcept {
    at[0] = '\r';
    at[1] = '\n';
    return at + 2;
  }

  static char* header(char* at, char type, auto number) noexcept {
    *at++ = type;
    return end_line(std::to_chars(at, at + longest_number, number).ptr);
  }

  void line(char type, auto number) {
    char* const start = out_.reserve(longest_header).data();
    out_.commit(static_cast<std::size_t>(header(start, type, number) - start));
  }

  /// A line break in the text would end the reply early, and others would reach a terminal.
  void text_line(char type, std::string_view text) {
    char* at = out_.reserve(text.size() + 3).data();
    *at++ = type;
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
    end_line(std::ranges::replace_copy_if(text, at, is_control, ' ').out);
    out_.commit(text.size() + 3);
  }

  Buffer& out_;
  Protocol protocol_;
};

}  // namespace levee::resp
