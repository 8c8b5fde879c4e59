#include "local/slabs.hpp"

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "local/pages.hpp"

namespace levee::local {
namespace {

/// LeakSanitizer does not look into mapped memory by itself, so what entries point to would seem
/// lost if they outlived the process, as those that a handle kept past their cache briefly may.
void show_to_leak_check([[maybe_unused]] void* chunk, [[maybe_unused]] bool is_shown) {
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
  (is_shown ? __lsan_register_root_region : __lsan_unregister_root_region)(chunk, huge_page_size);
#endif
}

}  // namespace

struct alignas(64) Slabs::Page {
  Page* next = nullptr;
  Page** link_to_this = nullptr;  // null while the page is full, and so in no list
  Block* free = nullptr;
  std::size_t size_class = 0;
  std::uint32_t block_size = 0;
  std::uint32_t capacity = 0;
  std::uint32_t used = 0;
  std::uint32_t carved = 0;  // blocks past this have never been touched
  std::atomic<bool> draining{false};

  void link(Page*& list) noexcept {
    next = list;
    if (next != nullptr) next->link_to_this = &next;
    link_to_this = &list;
    list = this;
  }

  void unlink() noexcept {
    *link_to_this = next;
    if (next != nullptr) next->link_to_this = link_to_this;
    link_to_this = nullptr;
  }

  Block* take() noexcept {
    ++used;
    if (free != nullptr) return std::exchange(free, free->next);
    std::byte* block = reinterpret_cast<std::byte*>(this + 1) + std::size_t{carved++} * block_size;
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof(Block));
    return reinterpret_cast<Block*>(block);
  }
};

Slabs::~Slabs() {
  for (void* chunk : chunks_) {
    ASAN_UNPOISON_MEMORY_REGION(chunk, huge_page_size);
    show_to_leak_check(chunk, false);
    unmap_pages(chunk, huge_page_size);
  }
}

Block* Slabs::take(std::size_t size_class, std::size_t block_size) {
  Page*& open = classes_[size_class].open;
  if (open == nullptr) {
    void* memory = take_page();
    ASAN_POISON_MEMORY_REGION(memory, page_size_);
    ASAN_UNPOISON_MEMORY_REGION(memory, sizeof(Page));
    Page* page = ::new (memory)
        Page{.size_class = size_class,
             .block_size = static_cast<std::uint32_t>(block_size),
             .capacity = static_cast<std::uint32_t>((page_size_ - sizeof(Page)) / block_size)};
    page->link(open);
    add_slack(static_cast<std::ptrdiff_t>(page_size_));
  }
  Page& page = *open;
  Block* block = page.take();
  if (page.used == page.capacity) page.unlink();
  add_slack(-static_cast<std::ptrdiff_t>(block_size));
  return block;
}

void Slabs::give(Block* block) noexcept {
  Page& page = page_of(block);
  block->next = std::exchange(page.free, block);
  add_slack(page.block_size);
  if (page.link_to_this == nullptr) page.link(classes_[page.size_class].open);
  if (--page.used == 0) {
    page.unlink();
    add_slack(-static_cast<std::ptrdiff_t>(page_size_));
    empty_.push_back(&page);
    // A few stay, so that a class that hovers at a page's edge makes no system calls.
    release_empty(std::max(page_size_, std::size_t{256} << 10));
  }
}

void Slabs::begin_draining() {
  std::vector<Page*> pages;
  for (SizeClass& size_class : classes_) {
    pages.clear();
    std::size_t room = 0;
    for (Page* page = size_class.open; page != nullptr; page = page->next) {
      pages.push_back(page);
      room += page->capacity - page->used;
    }
    std::ranges::sort(pages, {}, &Page::used);
    for (Page* page : pages) {
      if (room < page->capacity) break;
      room -= page->capacity;  // its own free blocks, and those that its entries move to
      page->unlink();
      page->link(size_class.draining);
      page->draining.store(true, std::memory_order_relaxed);
    }
  }
}

void Slabs::end_draining() noexcept {
  for (SizeClass& size_class : classes_) {
    while (Page* page = size_class.draining) {
      page->draining.store(false, std::memory_order_relaxed);
      page->unlink();
      page->link(size_class.open);
    }
  }
}

bool Slabs::is_draining(const void* block) const noexcept {
  return page_of(block).draining.load(std::memory_order_relaxed);
}

void Slabs::release_empty(std::size_t keep_bytes) noexcept {
  while (empty_.size() * page_size_ > keep_bytes) {
    void* page = empty_.back();
    empty_.pop_back();
    if (huge_pages_) {
      // Or the kernel would fill the hole again to make a huge page.
      const auto chunk = std::bit_cast<std::uintptr_t>(page) & ~(huge_page_size - 1);
      set_huge_pages(std::bit_cast<void*>(chunk), huge_page_size, false);
    }
    release_pages(page, page_size_);
    released_.push_back(page);
  }
}

Slabs::Page& Slabs::page_of(const void* block) const noexcept {
  return *std::bit_cast<Page*>(std::bit_cast<std::uintptr_t>(block) & ~(page_size_ - 1));
}

void* Slabs::take_page() {
  if (empty_.empty() && released_.empty()) {
    // With room for every page reserved, giving one back cannot fail.
    const std::size_t pages = std::bit_ceil(chunks_.size() + 1) * (huge_page_size / page_size_);
    empty_.reserve(pages);
    released_.reserve(pages);
    chunks_.reserve(std::bit_ceil(chunks_.size() + 1));
    auto* chunk = static_cast<std::byte*>(chunks_.emplace_back(map_pages(huge_page_size)));
    show_to_leak_check(chunk, true);
    // A huge page is resident as a whole, which a small cache would notice.
    set_huge_pages(chunk, huge_page_size, huge_pages_ && chunks_.size() > 1);
    for (std::size_t end = huge_page_size; end > 0; end -= page_size_) {
      released_.push_back(chunk + end - page_size_);
    }
  }
  std::vector<void*>& pages = empty_.empty() ? released_ : empty_;
  void* page = pages.back();
  pages.pop_back();
  return page;
}

void Slabs::add_slack(std::ptrdiff_t bytes) noexcept {
  slack_.store(slack() + static_cast<std::size_t>(bytes), std::memory_order_relaxed);
}

}  // namespace levee::local
