#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace levee::text {

class Malformed : public std::runtime_error {
 public:
  Malformed() : std::runtime_error("a server sent something that Levee cannot read") {}
};

/// Takes a message apart from the front. Throws Malformed rather than pass its end.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw Malformed();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }

  std::uint64_t big_endian(std::size_t size) {
    std::uint64_t number = 0;
    while (size-- > 0) number = number << 8U | byte();
    return number;
  }

  std::uint64_t little_endian(std::size_t size) {
    if (size > sizeof(std::uint64_t)) throw Malformed();
    std::uint64_t number = 0;
    for (std::size_t i = 0; i < size; ++i) number |= std::uint64_t{byte()} << (8 * i);
    return number;
  }

  std::string_view until_nul() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool empty() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

}  // namespace levee::text
