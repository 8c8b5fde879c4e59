#include "resp/buffer.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace levee::resp {

void Buffer::make_room(std::size_t bytes) {
  const std::string_view kept = view();
  const std::size_t capacity = std::max<std::size_t>(kept.size() * 3 / 2 + bytes, 64);
  // Sliding pays only if it frees a good part of what it moves; else a full buffer is quadratic.
  if (capacity <= capacity_ || (kept.size() + bytes <= capacity_ && kept.size() <= begin_)) {
    std::char_traits<char>::move(data_.get(), kept.data(), kept.size());
  } else {
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);  // NOLINT(*-avoid-c-arrays)
    kept.copy(larger.get(), kept.size());
    data_ = std::move(larger);
    capacity_ = capacity;
  }
  begin_ = 0;
  end_ = kept.size();
}

}  // namespace levee::resp
