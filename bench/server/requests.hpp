#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace levee::bench {

struct RequestShape {
  static constexpr std::size_t most_key_digits = 16;

  std::size_t keys = 0;              ///< Keys are item:0 up to item:{keys - 1}.
  std::size_t key_digits = 0;        ///< Shorter numbers are padded with zeros.
  std::size_t pipeline = 0;          ///< Commands sent together.
  std::size_t keys_per_command = 0;  ///< 1 is GET; more is MGET.
};

/// Writes pipelines of reads of uniformly random keys.
class RequestWriter {
 public:
  explicit RequestWriter(const RequestShape& shape)
      : shape_(shape),
        command_head_(shape.keys_per_command == 1
                          ? "*2\r\n$3\r\nGET\r\n"
                          : '*' + std::to_string(shape.keys_per_command + 1) +
                                "\r\n$4\r\nMGET\r\n"),
        buffer_(shape.pipeline * (command_head_.size() + shape.keys_per_command * key_room)) {
    for (std::size_t digits = 0; digits <= RequestShape::most_key_digits; ++digits) {
      const std::string key = "item:" + std::string(digits, '0');
      zero_keys_.push_back('$' + std::to_string(key.size()) + "\r\n" + key + "\r\n");
    }
  }

  [[nodiscard]] std::size_t keys_per_pipeline() const {
    return shape_.pipeline * shape_.keys_per_command;
  }

  /// Valid until the next call.
  std::string_view next_pipeline() {
    char* end = buffer_.data();
    for (std::size_t command = 0; command < shape_.pipeline; ++command) {
      end = std::ranges::copy(command_head_, end).out;
      for (std::size_t key = 0; key < shape_.keys_per_command; ++key) {
        end = write_key(end, next_random() * shape_.keys >> 32);
      }
    }
    return {buffer_.data(), end};
  }

 private:
  static constexpr std::size_t key_room = 32;

  // The top 32 bits of Knuth's MMIX generator: cheap, so that the server is the bottleneck.
  std::uint64_t next_random() {
    random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
    return random_state_ >> 32;
  }

  char* write_key(char* out, std::uint64_t number) const {
    std::size_t digits = 1;
    for (std::uint64_t limit = 10; limit < shape_.keys; limit *= 10) {
      digits += number >= limit ? 1 : 0;
    }
    char* const end = std::ranges::copy(zero_keys_[std::max(digits, shape_.key_digits)], out).out;
    for (char* digit = end - std::strlen("\r\n"); number > 0; number /= 10) {
      *--digit = static_cast<char>('0' + number % 10);
    }
    return end;
  }

  RequestShape shape_;
  std::string command_head_;
  std::vector<char> buffer_;
  std::vector<std::string> zero_keys_;  ///< By number of digits: item:00... as a bulk string.
  std::uint64_t random_state_ = std::random_device{}();
};

}  // namespace levee::bench
