#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <levee/hash.hpp>

namespace levee::guard {

/// A Bloom filter in which a key sets one bit in each word of one cache line. At the 19 bits a key
/// that it is made with, 0.04% of other keys pass, and twice that when it is full. It has no locks.
class Bloom {
 public:
  explicit Bloom(std::size_t keys) : blocks_(std::max(least_keys, keys) * 19 / block_bits) {}

  void add(std::uint64_t hash) {
    Block& block = blocks_[index_of(hash)];
    std::uint64_t news = 0;
    for_each_bit(hash, [&](std::size_t word, std::uint64_t bit) {
      news |= bit & ~block.words[word];
      block.words[word] |= bit;
    });
    keys_ += news != 0 ? 1 : 0;
  }

  [[nodiscard]] bool may_have(std::uint64_t hash) const {
    const Block& block = blocks_[index_of(hash)];
    std::uint64_t missing = 0;
    for_each_bit(hash,
                 [&](std::size_t word, std::uint64_t bit) { missing |= bit & ~block.words[word]; });
    return missing == 0;
  }

  /// The distinct keys that were added, less the few that seemed to be there already.
  [[nodiscard]] std::size_t keys() const { return keys_; }
  [[nodiscard]] std::size_t bytes() const { return blocks_.size() * sizeof(Block); }
  [[nodiscard]] bool is_full() const { return keys_ * 17 > 8 * bytes(); }
  [[nodiscard]] bool is_too_roomy() const { return std::max(least_keys, keys_) * 20 < 8 * bytes(); }

 private:
  struct alignas(64) Block {
    std::array<std::uint64_t, 8> words{};
  };
  static constexpr std::size_t block_bits = 8 * sizeof(Block);
  /// A small table could otherwise outgrow its filter with each few rows.
  static constexpr std::size_t least_keys = 1000;

  [[nodiscard]] std::size_t index_of(std::uint64_t hash) const {
    return (hash >> 32U) * blocks_.size() >> 32U;
  }
  static void for_each_bit(std::uint64_t hash, auto visit) {
    std::uint64_t bits = detail::hash_word(hash, 0);
    for (std::size_t word = 0; word < 8; ++word, bits >>= 6U)
      visit(word, std::uint64_t{1} << (bits & 63U));
  }

  std::vector<Block> blocks_;
  std::size_t keys_ = 0;
};

}  // namespace levee::guard
