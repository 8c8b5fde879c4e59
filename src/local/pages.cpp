#include "local/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <new>

#include <levee/detail/segmented_array.hpp>

namespace levee::local {

void* map_pages(std::size_t bytes) {
  std::size_t room = bytes + huge_page_size;
  void* const mapping =
      mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping;
  std::align(huge_page_size, bytes, start, room);
  if (start != mapping) unmap_pages(mapping, bytes + huge_page_size - room);
  unmap_pages(static_cast<std::byte*>(start) + bytes, room - bytes);
  return start;
}

void unmap_pages(void* memory, std::size_t bytes) noexcept { munmap(memory, bytes); }

void set_huge_pages(void* memory, std::size_t bytes, bool wanted) noexcept {
  madvise(memory, bytes, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void release_pages(void* memory, std::size_t bytes) noexcept {
  static const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page_size, page_size, memory, bytes) == nullptr) return;
  madvise(memory, bytes / page_size * page_size, MADV_DONTNEED);
}

}  // namespace levee::local

namespace levee::detail {
namespace {

constexpr std::size_t smallest_mapping = std::size_t{256} << 10;
constexpr std::align_val_t cache_line{64};

}  // namespace

void* allocate_zeroed(std::size_t bytes) {
  if (bytes < smallest_mapping) return std::memset(::operator new(bytes, cache_line), 0, bytes);
  void* memory = local::map_pages(bytes);
  if (bytes >= local::huge_page_size) local::set_huge_pages(memory, bytes, true);
  return memory;
}

void free_zeroed(void* memory, std::size_t bytes) noexcept {
  if (bytes < smallest_mapping) {
    ::operator delete(memory, cache_line);
  } else {
    local::unmap_pages(memory, bytes);
  }
}

}  // namespace levee::detail
