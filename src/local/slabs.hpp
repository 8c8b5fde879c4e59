#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace levee::local {

inline constexpr std::size_t size_classes = 60;

/// A free block, linked through its first word.
struct Block {
  Block* next;
};

/// Pages of one size, each cut into blocks of one size class. A page that empties serves any class
/// or goes back to the kernel. The caller does the locking.
class Slabs {
 public:
  Slabs(std::size_t page_size, bool huge_pages) : page_size_(page_size), huge_pages_(huge_pages) {}
  Slabs(const Slabs&) = delete;
  Slabs& operator=(const Slabs&) = delete;
  ~Slabs();

  Block* take(std::size_t size_class, std::size_t block_size);
  void give(Block* block) noexcept;

  /// The bytes of pages in use that no block is using. Needs no lock.
  [[nodiscard]] std::size_t slack() const noexcept {
    return slack_.load(std::memory_order_relaxed);
  }

  /// Stops allocating from each class's emptiest pages, as many as the others have room for.
  void begin_draining();
  void end_draining() noexcept;
  /// Needs no lock while the caller keeps the block allocated.
  [[nodiscard]] bool is_draining(const void* block) const noexcept;

  /// Gives empty pages back to the kernel, all but `keep_bytes` of them.
  void release_empty(std::size_t keep_bytes) noexcept;

 private:
  struct Page;
  struct SizeClass {
    Page* open = nullptr;  // pages with a free block
    Page* draining = nullptr;
  };

  [[nodiscard]] Page& page_of(const void* block) const noexcept;
  void* take_page();
  void add_slack(std::ptrdiff_t bytes) noexcept;

  std::size_t page_size_;
  bool huge_pages_;
  std::array<SizeClass, size_classes> classes_{};
  std::vector<void*> chunks_;
  std::vector<void*> empty_;     // resident
  std::vector<void*> released_;  // not resident
  std::atomic<std::size_t> slack_{0};
};

}  // namespace levee::local
