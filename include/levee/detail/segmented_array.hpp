#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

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
  T& operator[](std::uint32_t index) const noexcept {
    const unsigned segment = segment_of(index);
    return segments_[segment].load(std::memory_order_acquire)[offset_in(segment, index)];
  }

  /// The element, made along with its segment if need be.
  T& at(std::uint32_t index) {
    const unsigned segment = segment_of(index);
    T* elements = segments_[segment].load(std::memory_order_acquire);
    if (elements == nullptr) [[unlikely]] {
      elements = add(segment);
    }
    return elements[offset_in(segment, index)];
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (unsigned segment = first_segment; segment < segments_.size(); ++segment) {
      if (T* elements = segments_[segment].load()) {
        for (T& element : std::span(elements, length_of(segment))) visit(element);
      }
    }
  }

 private:
  static constexpr unsigned first_segment = first_bits - 1;
  static constexpr std::uint32_t first_mask = (1U << first_bits) - 1;

  static unsigned segment_of(std::uint32_t index) noexcept {
    return 31U ^ static_cast<unsigned>(__builtin_clz(index | first_mask));
  }
  static std::uint32_t offset_in(unsigned segment, std::uint32_t index) noexcept {
    return index - ((1U << segment) & ~first_mask);
  }
  static std::size_t length_of(unsigned segment) noexcept {
    return std::size_t{1} << (segment == first_segment ? first_bits : segment);
  }

  [[gnu::noinline]] T* add(unsigned segment) {
    T* elements = static_cast<T*>(allocate_zeroed(length_of(segment) * sizeof(T)));
    if constexpr (!std::is_trivially_destructible_v<T>) {
      std::uninitialized_value_construct_n(elements, length_of(segment));
    }
    T* earlier = nullptr;
    if (segments_[segment].compare_exchange_strong(earlier, elements)) return elements;
    destroy(elements, segment);
    return earlier;
  }

  static void destroy(T* elements, unsigned segment) noexcept {
    std::destroy_n(elements, length_of(segment));
    free_zeroed(elements, length_of(segment) * sizeof(T));
  }

  std::array<std::atomic<T*>, 32> segments_{};
};

}  // namespace levee::detail
