#include "resp/reply_parser.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "text/numbers.hpp"

namespace levee::resp {

bool ReplyParser::feed(std::string_view input, std::vector<Reply>& replies) {
  while (!input.empty() && error_.empty()) {
    if (string_left_ > 0 ? read_string(input) : read_line(input)) finish_value(replies);
  }
  return error_.empty();
}

bool ReplyParser::read_line(std::string_view& input) {
  std::string_view line = input.substr(0, std::min(input.find('\n'), input.size() - 1) + 1);
  input.remove_prefix(line.size());
  if (line_.size() + line.size() > limits_.max_line_bytes) return refuse("a line that is too long");
  if (!line_.empty() || !line.ends_with('\n')) line = line_.append(line);
  if (!line.ends_with('\n')) return false;
  if (line.size() < 3 || !line.ends_with("\r\n")) return refuse("a malformed line");
  const bool is_complete = begin_value(line.front(), line.substr(1, line.size() - 3));
  line_.clear();
  return is_complete;
}

bool ReplyParser::read_string(std::string_view& input) {
  const std::string_view piece = input.substr(0, string_left_);
  input.remove_prefix(piece.size());
  value_.text += piece;
  string_left_ -= piece.size();
  if (string_left_ > 0) return false;
  if (!value_.text.ends_with("\r\n")) return refuse("a string that is longer than announced");
  value_.text.resize(value_.text.size() - 2);
  return true;
}

bool ReplyParser::begin_value(char type, std::string_view rest) {
  if (type == '+' || type == '-') {
    value_ = {.type = type == '+' ? Reply::Type::text : Reply::Type::error,
              .text = std::string(rest)};
    return charge(rest.size(), 1);
  }
  if (type != ':' && type != '$' && type != '*') return refuse("something other than RESP2");
  const auto number = text::read_number<std::int64_t>(rest);
  if (!number || (type != ':' && *number < -1)) return refuse("a malformed number");
  if (type == ':') {
    value_ = {.type = Reply::Type::integer, .integer = *number};
    return true;
  }
  if (*number == -1) return true;

  const auto length = static_cast<std::size_t>(*number);
  if (type == '$') {
    if (length > limits_.max_string_bytes) return refuse("a string that is too long");
    if (!charge(length, 1)) return false;
    string_left_ = length + 2;
    value_.type = Reply::Type::text;
    value_.text.reserve(string_left_);
    return false;
  }
  if (arrays_.size() == limits_.max_depth) return refuse("arrays that are nested too deeply");
  if (!charge(length, sizeof(Reply))) return false;
  value_.type = Reply::Type::array;
  if (length == 0) return true;
  value_.elements.reserve(std::min<std::size_t>(length, 1024));
  arrays_.push_back({std::exchange(value_, {}), length});
  return false;
}

bool ReplyParser::refuse(std::string_view why) {
  error_ = why;
  return false;
}

bool ReplyParser::charge(std::size_t count, std::size_t size) {
  if (count > (limits_.max_reply_bytes - reply_bytes_) / size) {
    return refuse("a reply that is too large");
  }
  reply_bytes_ += count * size;
  return true;
}

void ReplyParser::finish_value(std::vector<Reply>& replies) {
  for (; !arrays_.empty(); arrays_.pop_back()) {
    auto& [array, length] = arrays_.back();
    array.elements.push_back(std::exchange(value_, {}));
    if (array.elements.size() < length) return;
    value_ = std::move(array);
  }
  replies.push_back(std::exchange(value_, {}));
  reply_bytes_ = 0;
}

}  // namespace levee::resp
