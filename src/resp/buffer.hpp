#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace levee::resp {

/// Bytes that are added at the back and consumed from the front. Only `reserve`, `append` and
/// `trim` move them.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() = default;

  [[nodiscard]] std::string_view view() const noexcept { return {data_.get() + begin_, size()}; }
  [[nodiscard]] std::size_t size() const noexcept { return end_ - begin_; }
  [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  /// Room for at least `bytes` more, of which `commit` says how many were written.
  std::span<char> reserve(std::size_t bytes) {
    if (empty()) begin_ = end_ = 0;
    if (capacity_ - end_ < bytes) [[unlikely]] {
      make_room(bytes);
    }
    return {data_.get() + end_, capacity_ - end_};
  }
  void commit(std::size_t bytes) noexcept { end_ += bytes; }

  void append(std::string_view bytes) {
    commit(bytes.copy(reserve(bytes.size()).data(), bytes.size()));
  }
  void consume(std::size_t bytes) noexcept { begin_ += bytes; }

  /// Takes back all but the first `bytes`.
  void truncate(std::size_t bytes) noexcept { end_ = begin_ + bytes; }

  /// Frees an empty buffer that has grown past `keep` bytes.
  void trim(std::size_t keep) noexcept {
    if (empty() && capacity_ > keep) *this = {};
  }

 private:
  void make_room(std::size_t bytes);
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
  }

  std::unique_ptr<char[]> data_;  // NOLINT(*-avoid-c-arrays): a vector would zero it first
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace levee::resp
