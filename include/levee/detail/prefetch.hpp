#pragma once

// g++ drops calls to a function that only uses the builtin, taking it to have no effect, and the
// builtin cannot fetch for writing unless the whole program is built for a newer processor.

namespace levee::detail {

inline void prefetch(const void* address) noexcept {
  __builtin_prefetch(address);
  asm volatile("");
}

/// Takes a cache line from the other cores ahead of a write.
inline void prefetch_to_write(const void* address) noexcept {
#ifdef __x86_64__
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
  asm volatile("");
#endif
}

}  // namespace levee::detail
