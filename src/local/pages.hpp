#pragma once

#include <cstddef>

// Memory straight from the kernel.

namespace levee::local {

inline constexpr std::size_t huge_page_size = std::size_t{2} << 20;

/// Zeroed memory aligned to a huge page. `bytes` is a multiple of the page size.
void* map_pages(std::size_t bytes);
void unmap_pages(void* memory, std::size_t bytes) noexcept;

/// Huge pages spare lookups in a large cache most of their page walks.
void set_huge_pages(void* memory, std::size_t bytes, bool wanted) noexcept;

/// Gives back the whole pages in a range. They read as zero afterwards.
void release_pages(void* memory, std::size_t bytes) noexcept;

}  // namespace levee::local
