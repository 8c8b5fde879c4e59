#pragma once

#include <sanitizer/asan_interface.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <levee/detail/prefetch.hpp>

#include "local/slabs.hpp"
#include "local/spin_lock.hpp"

namespace levee::local {

/// The memory of one store's entries. Unlike malloc it has no header per block, can use huge pages,
/// knows how much it wastes, and lets the store move entries to end the waste.
class Heap {
 public:
  /// One thread's free blocks, which it takes and returns without a lock.
  struct Cache {
    std::array<Block*, size_classes> lists{};
    std::size_t bytes = 0;
  };

  /// Larger blocks come from malloc.
  static constexpr std::size_t largest_slab_block = std::size_t{32} << 10;

  /// The memory that a block of `size` bytes takes.
  static constexpr std::size_t footprint(std::size_t size) noexcept {
    return size > largest_slab_block ? size + 16 : block_size(class_of(size));
  }

  void* allocate(Cache& cache, std::size_t size) {
    if (size > largest_slab_block) [[unlikely]] {
      return ::operator new(size);
    }
    const std::size_t size_class = class_of(size);
    Block*& list = cache.lists[size_class];
    if (list == nullptr) [[unlikely]] {
      refill(cache, size_class);
    }
    Block* block = list;
    list = block->next;
    cache.bytes -= block_size(size_class);
    if (list != nullptr) {
      // Other cores may still have the next block from when they read the entry that it held.
      for (std::size_t offset = 0; offset < 256 && offset < size + 63; offset += 64) {
        detail::prefetch_to_write(reinterpret_cast<std::byte*>(list) + offset);
      }
    }
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
  }

  void free(Cache& cache, void* memory, std::size_t size) noexcept {
    if (size > largest_slab_block) [[unlikely]] {
      free_large(memory, size);
      return;
    }
    auto* block = static_cast<Block*>(memory);
    ASAN_POISON_MEMORY_REGION(block + 1, size - sizeof(Block));
    const std::size_t size_class = class_of(size);
    if (draining_.load(std::memory_order_relaxed)) [[unlikely]] {
      give(block, size_class);
      return;
    }
    block->next = cache.lists[size_class];
    cache.lists[size_class] = block;
    cache.bytes += block_size(size_class);
  }

  /// Returns a cache's blocks to their pages.
  void flush(Cache& cache) noexcept;

  /// Resident bytes that hold nothing and that only blocks of one size could use.
  [[nodiscard]] std::size_t slack() const noexcept { return small_.slack() + medium_.slack(); }

  /// Picks sparse pages to empty. Their blocks are not handed out again until `end_draining`.
  void begin_draining();
  void end_draining() noexcept;
  [[nodiscard]] bool is_draining(const void* block, std::size_t size) const noexcept {
    return size <= largest_slab_block && slabs_of(class_of(size)).is_draining(block);
  }

  void release_empty_pages() noexcept;

 private:
  // Sizes go up by 8 to 256 bytes, then in four steps to each doubling.
  static constexpr std::size_t fine_classes = 32;
  static constexpr std::size_t largest_small_block = 2048;

  static constexpr std::size_t class_of(std::size_t size) noexcept {
    const std::size_t last = size - 1;
    if (size <= 8 * fine_classes) return last / 8;
    const auto octave = static_cast<std::size_t>(std::bit_width(last)) - 9;
    return fine_classes + 4 * octave + (last >> (octave + 6)) - 4;
  }

  static constexpr std::size_t block_size(std::size_t size_class) noexcept {
    if (size_class < fine_classes) return 8 * (size_class + 1);
    const std::size_t step = size_class - fine_classes;
    return (5 + step % 4) << (step / 4 + 6);
  }

  Slabs& slabs_of(std::size_t size_class) const noexcept {
    return size_class <= class_of(largest_small_block) ? small_ : medium_;
  }

  void refill(Cache& cache, std::size_t size_class);
  void give(Block* block, std::size_t size_class) noexcept;
  static void free_large(void* memory, std::size_t size) noexcept;

  alignas(64) std::atomic<bool> draining_{false};
  alignas(64) SpinLock lock_;
  mutable Slabs small_{std::size_t{32} << 10, true};
  mutable Slabs medium_{std::size_t{256} << 10, false};
};

}  // namespace levee::local
