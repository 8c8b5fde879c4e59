#include "local/heap.hpp"

#include <mutex>
#include <utility>

#include "local/pages.hpp"

namespace levee::local {

void Heap::refill(Cache& cache, std::size_t size_class) {
  static_assert(class_of(largest_slab_block) + 1 == size_classes);
  constexpr std::size_t refill_bytes = 2048;
  const std::size_t size = block_size(size_class);
  Block** tail = &cache.lists[size_class];
  const std::lock_guard lock(lock_);
  for (std::size_t taken = 0; taken < refill_bytes; taken += size) {
    *tail = slabs_of(size_class).take(size_class, size);
    tail = &(*tail)->next;
    *tail = nullptr;
    cache.bytes += size;
  }
}

void Heap::give(Block* block, std::size_t size_class) noexcept {
  const std::lock_guard lock(lock_);
  slabs_of(size_class).give(block);
}

void Heap::flush(Cache& cache) noexcept {
  if (cache.bytes == 0) return;
  const std::lock_guard lock(lock_);
  for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
    Block*& list = cache.lists[size_class];
    while (list != nullptr) slabs_of(size_class).give(std::exchange(list, list->next));
  }
  cache.bytes = 0;
}

void Heap::free_large(void* memory, std::size_t size) noexcept {
  // Otherwise the holes in malloc's arenas stay resident, and the process outgrows its bound.
  release_pages(memory, size);
  ::operator delete(memory);
}

void Heap::begin_draining() {
  const std::lock_guard lock(lock_);
  draining_.store(true, std::memory_order_relaxed);
  small_.begin_draining();
  medium_.begin_draining();
}

void Heap::end_draining() noexcept {
  const std::lock_guard lock(lock_);
  draining_.store(false, std::memory_order_relaxed);
  small_.end_draining();
  medium_.end_draining();
}

void Heap::release_empty_pages() noexcept {
  const std::lock_guard lock(lock_);
  small_.release_empty(0);
  medium_.release_empty(0);
}

}  // namespace levee::local
