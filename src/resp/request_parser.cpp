#include "resp/request_parser.hpp"

#include <fmt/format.h>

#include <charconv>
#include <utility>

namespace levee::resp {
namespace {

using Status = RequestParser::Status;

/// Reads the digits and the CRLF after a `*` or `$` at `at`, and moves past them.
[[gnu::always_inline]] inline Status read_length(std::string_view input, std::size_t& at,
                                                 std::size_t& length) {
  constexpr std::size_t max_digits = 18;
  const std::size_t first = at + 1;
  std::size_t end = first;
  for (length = 0; end < input.size(); ++end) {
    const unsigned digit = static_cast<unsigned char>(input[end]) - unsigned{'0'};
    if (digit > 9) break;
    if (end - first == max_digits) return Status::invalid;
    length = length * 10 + digit;
  }
  if (end + 2 > input.size()) return Status::incomplete;
  if (end == first || input[end] != '\r' || input[end + 1] != '\n') return Status::invalid;
  at = end + 2;
  return Status::complete;
}

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Takes what follows a backslash within double quotes, which is not empty.
char take_escape(std::string_view& line) {
  if (unsigned char byte = 0;
      line.size() >= 3 && line[0] == 'x' &&
      std::from_chars(&line[1], &line[1] + 2, byte, 16).ptr == &line[1] + 2) {
    line.remove_prefix(3);
    return static_cast<char>(byte);
  }
  const char letter = line.front();
  line.remove_prefix(1);
  const std::size_t known = std::string_view("nrtba").find(letter);
  return known == std::string_view::npos ? letter : "\n\r\t\b\a"[known];
}

/// Takes one word, quoted as in redis-cli, and adds it to `out`. False if its quotes are wrong.
bool take_word(std::string_view& line, std::string& out) {
  char quote = 0;
  while (!line.empty() && (quote != 0 || !is_space(line.front()))) {
    const char c = line.front();
    line.remove_prefix(1);
    if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      return line.empty() || is_space(line.front());
    } else if (c == '\\' && !line.empty() && (quote == '"' || (quote == '\'' && line[0] == '\''))) {
      out += take_escape(line);
    } else {
      out += c;
    }
  }
  return quote == 0;
}

}  // namespace

RequestParser::Parsed RequestParser::parse(std::string_view input, const Limits& limits,
                                           std::vector<std::string_view>& arguments) {
  if (input.empty()) return {Status::incomplete};
  const std::size_t count_before = arguments.size();
  Parsed parsed{Status::complete};
  if (is_inline(input)) [[unlikely]] {
    parsed = parse_inline(input, limits, arguments);
  } else {
    // Nothing is kept of a request until all of it is here, since the caller may move its bytes.
    if (progress_.offset != 0) parsed = parse_array(input, limits, [](std::string_view) {});
    if (parsed.status == Status::complete) {
      parsed = parse_array(input, limits, [&](std::string_view argument) {
        arguments.emplace_back(argument.data(), argument.size());
      });
    }
  }
  if (parsed.status != Status::complete) arguments.resize(count_before);
  return parsed;
}

template <class Take>
RequestParser::Parsed RequestParser::parse_array(std::string_view input, const Limits& limits,
                                                 Take take) {
  auto [at, left] = std::exchange(progress_, {});
  if (at == 0) {
    const Status status = read_length(input, at, left);
    if (status == Status::incomplete) return {status};
    if (status == Status::invalid) return refuse("invalid multibulk length");
    if (left > limits.max_arguments)
      return refuse_over("arguments in a request", limits.max_arguments);
  }
  for (; left > 0; --left) {
    if (at < input.size() && input[at] != '$') return refuse("expected '$'");
    std::size_t start = at;
    std::size_t length = 0;
    const Status status = read_length(input, start, length);
    if (status == Status::invalid) return refuse("invalid bulk length");
    const std::size_t end = start + length + 2;
    if (status == Status::complete) [[likely]] {
      if (length > limits.max_argument_bytes) {
        return refuse_over("bytes in an argument", limits.max_argument_bytes);
      }
      if (end > limits.max_request_bytes) {
        return refuse_over("bytes in a request", limits.max_request_bytes);
      }
    }
    if (status == Status::incomplete || end > input.size()) {
      progress_ = {at, left};
      return {Status::incomplete};
    }
    if (input[end - 2] != '\r' || input[end - 1] != '\n')
      return refuse("a bulk string is longer than it says");
    take(std::string_view(input.data() + start, length));
    at = end;
  }
  return {Status::complete, at};
}

RequestParser::Parsed RequestParser::parse_inline(std::string_view input, const Limits& limits,
                                                  std::vector<std::string_view>& arguments) {
  const std::size_t end =
      input.substr(0, limits.max_inline_bytes).find('\n', std::exchange(progress_, {}).offset);
  if (end == std::string_view::npos) {
    if (input.size() >= limits.max_inline_bytes) {
      return refuse_over("bytes in an inline request", limits.max_inline_bytes);
    }
    progress_.offset = input.size();
    return {Status::incomplete};
  }

  std::string_view line = input.substr(0, end);
  words_.clear();
  words_.reserve(line.size());  // so that it never moves under the arguments
  for (std::size_t count = 0;; ++count) {
    while (!line.empty() && is_space(line.front())) line.remove_prefix(1);
    if (line.empty()) return {Status::complete, end + 1};
    if (count == limits.max_arguments) return refuse_over("arguments in a request", count);
    const std::size_t start = words_.size();
    if (!take_word(line, words_)) return refuse("unbalanced quotes in request");
    arguments.push_back(std::string_view(words_).substr(start));
  }
}

RequestParser::Parsed RequestParser::refuse(std::string_view why) {
  error_ = why;
  return {Status::invalid};
}

RequestParser::Parsed RequestParser::refuse_over(std::string_view what, std::size_t limit) {
  return refuse(fmt::format("more than {} {}", limit, what));
}

}  // namespace levee::resp
