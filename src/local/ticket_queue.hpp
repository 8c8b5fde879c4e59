#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "local/ticket.hpp"

namespace levee::local {

/// A FIFO in chunks, like std::deque, but whose size and look-ahead cost a few instructions.
class TicketQueue {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return end_ - begin_; }
  [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }
  [[nodiscard]] Ticket operator[](std::size_t offset) const noexcept { return at(begin_ + offset); }
  [[nodiscard]] Ticket front() const noexcept { return at(begin_); }

  void push_back(Ticket ticket) {
    if (end_ % chunk_size == 0) [[unlikely]] {
      add_chunk();
    }
    at(end_++) = ticket;
  }

  void pop_front() noexcept {
    if (++begin_ % chunk_size == 0) chunk(begin_ / chunk_size - 1).reset();
  }

 private:
  static constexpr std::size_t chunk_size = 256;
  using Chunk = std::array<Ticket, chunk_size>;

  [[nodiscard]] std::unique_ptr<Chunk>& chunk(std::size_t number) const noexcept {
    return ring_[number & (ring_.size() - 1)];
  }
  [[nodiscard]] Ticket& at(std::size_t position) const noexcept {
    return (*chunk(position / chunk_size))[position % chunk_size];
  }

  [[gnu::noinline]] void add_chunk() {
    const std::size_t first = begin_ / chunk_size;
    const std::size_t added = end_ / chunk_size;
    if (added - first == ring_.size()) {
      std::vector<std::unique_ptr<Chunk>> larger(std::max<std::size_t>(1, 2 * ring_.size()));
      for (std::size_t number = first; number < added; ++number) {
        larger[number & (larger.size() - 1)] = std::move(chunk(number));
      }
      ring_ = std::move(larger);
    }
    chunk(added) = std::make_unique_for_overwrite<Chunk>();
  }

  mutable std::vector<std::unique_ptr<Chunk>> ring_;  // its size is a power of two
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace levee::local
