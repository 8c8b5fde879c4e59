#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace levee::detail {

/// Zeroed memory aligned to a cache line. Large blocks become resident only as they are touched.
void* allocate_zeroed(std::size_t bytes);
void free_zeroed(void* memory, std::size_t bytes) noexcept;

/// An array that grows by adding segments, each as large as all before it. Elements never move, so
/// it can be read while it grows. A trivially destructible element starts as zero bytes.
template <class T, unsigned first_bits>
class SegmentedArray {
 public:
  SegmentedArray() = default;
  SegmentedArray(const SegmentedArray&) = delete;
  SegmentedArray& operator=(const SegmentedArray&) = delete;

  ~SegmentedArray() {
    for (unsigned segment = first_segment; segment < segments_.size(); ++segment) {
      if (T* elements = segments_[segment].load()) destroy(elements, segment);
    }
  }

  /// An element that `at` has already made.
  T& operator[](std::uint32_t index) const noexcept { return element(origin_for(index), index); }

  /// The element, made along with its segment if need be.
  T& at(std::uint32_t index) {
    std::uintptr_t origin = origin_for(index);
    if (origin == 0) [[unlikely]] {
      origin = add(segment_of(index));
    }
    return element(origin, index);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (unsigned segment = first_segment; segment < segments_.size(); ++segment) {
      if (T* elements = segments_[segment].load()) {
        for (T& each : std::span(elements, length_of(segment))) visit(each);
      }
    }
  }

 private:
  static constexpr unsigned first_segment = first_bits - 1;
  static constexpr std::uint32_t first_mask = (1U << first_bits) - 1;

  static unsigned segment_of(std::uint32_t index) noexcept {
    return 63U ^ static_cast<unsigned>(__builtin_clzll(index | first_mask));
  }
  static std::size_t length_of(unsigned segment) noexcept {
    return std::size_t{1} << (segment == first_segment ? first_bits : segment);
  }
  [[nodiscard]] std::uintptr_t origin_for(std::uint32_t index) const noexcept {
    return origins_[segment_of(index)].load(std::memory_order_acquire);
  }
  static T& element(std::uintptr_t origin, std::uint32_t index) noexcept {
    return *std::bit_cast<T*>(origin + index * sizeof(T));
  }

  [[gnu::noinline]] std::uintptr_t add(unsigned segment) {
    T* elements = static_cast<T*>(allocate_zeroed(length_of(segment) * sizeof(T)));
    if constexpr (!std::is_trivially_destructible_v<T>) {
      std::uninitialized_value_construct_n(elements, length_of(segment));
    }
    if (T* earlier = nullptr; !segments_[segment].compare_exchange_strong(earlier, elements)) {
      destroy(std::exchange(elements, earlier), segment);
    }
    const std::uint32_t first_index = (1U << segment) & ~first_mask;
    return origins_[segment] = std::bit_cast<std::uintptr_t>(elements) - first_index * sizeof(T);
  }

  static void destroy(T* elements, unsigned segment) noexcept {
    std::destroy_n(elements, length_of(segment));
    free_zeroed(elements, length_of(segment) * sizeof(T));
  }

  /// For each segment, where element 0 would lie if the segment reached back that far.
  std::array<std::atomic<std::uintptr_t>, 32> origins_{};
  std::array<std::atomic<T*>, 32> segments_{};
};

}  // namespace levee::detail
