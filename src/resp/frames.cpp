#include "resp/frames.hpp"

#include <algorithm>
#include <utility>

#include "text/numbers.hpp"

namespace levee::resp {
namespace {

bool is_among(char type, std::string_view types) {
  return types.find(type) != std::string_view::npos;
}

}  // namespace

std::size_t Framer::next(std::string_view input) {
  constexpr std::size_t longest_line = std::size_t{1} << 20;
  constexpr std::int64_t most = std::int64_t{1} << 32;
  while (values_left_ > 0) {
    const std::string_view rest = input.substr(offset_);
    const std::size_t end = rest.substr(0, longest_line).find('\n');
    if (end == std::string_view::npos) return rest.size() < longest_line ? incomplete : malformed;
    if (end < 2 || rest[end - 1] != '\r') return malformed;
    std::size_t length = end + 1;
    const char type = rest.front();
    if (is_among(type, "$*%~>=!|")) {
      const std::int64_t count =
          text::read_number<std::int64_t>(rest.substr(1, end - 2)).value_or(most);
      if (count >= most || count < (is_among(type, "$*") ? -1 : 0) || values_left_ >= most)
        return malformed;
      const auto size = static_cast<std::size_t>(std::max<std::int64_t>(count, 0));
      if (is_among(type, "$=!")) {
        if (count >= 0) length += size + 2;
        if (rest.size() < length) return incomplete;
      } else {
        // Attributes come before the value that they are about.
        values_left_ += type == '|' ? 2 * size + 1 : type == '%' ? 2 * size : size;
      }
    } else if (!is_among(type, "+-:_,#(")) {
      return malformed;
    }
    offset_ += length;
    --values_left_;
  }
  values_left_ = 1;
  return std::exchange(offset_, 0);
}

std::string_view text_of(std::string_view frame) {
  const std::size_t start = is_among(frame.front(), "$=!") ? frame.find('\n') + 1 : 1;
  return start == frame.size() ? "" : frame.substr(start, frame.size() - start - 2);
}

std::optional<std::int64_t> integer_of(std::string_view frame) {
  return frame.front() == ':' ? text::read_number<std::int64_t>(text_of(frame)) : std::nullopt;
}

std::vector<std::string_view> elements_of(std::string_view frame) {
  std::vector<std::string_view> elements;
  if (!is_among(frame.front(), "*~>")) return elements;
  Framer framer;
  for (frame.remove_prefix(frame.find('\n') + 1); !frame.empty();
       frame.remove_prefix(elements.back().size()))
    elements.push_back(frame.substr(0, framer.next(frame)));
  return elements;
}

}  // namespace levee::resp
