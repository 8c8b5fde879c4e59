#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include <levee/detail/bucket.hpp>
#include <levee/detail/prefetch.hpp>
#include <levee/detail/segmented_array.hpp>

namespace levee::detail {

/// The readers' half of the hash table. It grows by linear hashing, one bucket at a time, and no
/// bucket is ever freed, so only entries need guarding.
class TableView {
 public:
  /// What one look at a key's bucket shows.
  struct Glance {
    /// Where the key most likely is.
    Cell* cell = nullptr;
    /// Without a cell: whether the key is surely not in the table.
    bool is_absent = false;
  };

  [[nodiscard, gnu::always_inline]] Glance glance(std::uint64_t hash) const noexcept {
    const Shape shape = this->shape();
    Bucket& bucket = buckets_[shape.index_of(hash)];
    const std::uint64_t control = bucket.control.load(std::memory_order_acquire);
    if (const unsigned found = Bucket::find_tag(control, Bucket::tag_of(hash))) [[likely]] {
      return {.cell = &bucket.slots[Bucket::first_of(found)]};
    }
    return {.is_absent = (control & Bucket::linked) == 0 && this->shape().count == shape.count};
  }

  void prefetch_bucket_to_write(std::uint64_t hash) const noexcept {
    prefetch_to_write(&bucket_of(hash));
  }

  static constexpr std::size_t prefetch_group = 64;
  /// Brings the entries of up to that many keys into the processor's cache. Asked for in tight
  /// loops, they arrive several times as fast as one after another.
  void prefetch_entries(std::span<const std::uint64_t> hashes) const noexcept;

 protected:
  struct Shape {
    std::uint32_t count;
    std::uint32_t mask;  // the smallest run of ones that covers every index

    [[nodiscard]] std::uint32_t index_of(std::uint64_t hash) const noexcept {
      const std::uint32_t index = static_cast<std::uint32_t>(hash) & mask;
      // Buckets past the count are yet to be split off. A branch here would be a coin toss.
      return index & (mask >> static_cast<unsigned>(index >= count));
    }
  };

  [[nodiscard]] Shape shape() const noexcept {
    const std::uint64_t word = shape_.load(std::memory_order_acquire);
    return {static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(word >> 32)};
  }
  void set_shape(Shape shape) noexcept {
    shape_.store(std::uint64_t{shape.mask} << 32 | shape.count, std::memory_order_release);
  }

  [[nodiscard]] Bucket& bucket_of(std::uint64_t hash) const noexcept {
    return buckets_[shape().index_of(hash)];
  }

  std::atomic<std::uint64_t> shape_{0};
  SegmentedArray<Bucket, 3> buckets_;
};

}  // namespace levee::detail
