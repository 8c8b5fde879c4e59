#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "resp/frames.hpp"
#include "resp/reply_parser.hpp"

namespace levee::test {

inline std::string show(const resp::Reply& reply) {
  using Type = resp::Reply::Type;
  if (reply.type == Type::null) return "null";
  if (reply.type == Type::integer) return std::to_string(reply.integer);
  if (reply.type != Type::array) return (reply.is_error() ? "-" : "") + reply.text;
  std::string text;
  for (const resp::Reply& each : reply.elements) text += (text.empty() ? "" : ",") + show(each);
  return "[" + text + "]";
}

/// The replies and any error, when the stream comes in pieces of that size.
inline std::string show_replies(std::string_view stream, std::size_t piece,
                                resp::ReplyLimits limits = {}) {
  resp::ReplyParser parser(limits);
  std::vector<resp::Reply> replies;
  for (std::size_t at = 0; at < stream.size(); at += piece) {
    parser.feed(stream.substr(at, piece), replies);
  }
  std::string text;
  for (const resp::Reply& reply : replies) text += show(reply) + ";";
  return text.append(parser.error());
}

/// The whole replies before any fault, when the stream comes in pieces of that size.
inline std::vector<std::string_view> frames_of(std::string_view stream, std::size_t piece) {
  resp::Framer framer;
  std::vector<std::string_view> frames;
  for (std::size_t start = 0, end = 0; end < stream.size();) {
    end = std::min(end + piece, stream.size());
    while (const std::size_t length = framer.next(stream.substr(start, end - start))) {
      if (length == resp::Framer::malformed) return frames;
      frames.push_back(stream.substr(start, length));
      start += length;
    }
  }
  return frames;
}

}  // namespace levee::test
