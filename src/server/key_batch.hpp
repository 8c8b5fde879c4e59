#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/keyspace.hpp"
#include "server/limits.hpp"

namespace levee::server {

/// The keys of a run of pipelined commands. Knowing them ahead, it has memory fetch the buckets and
/// entries of the next ones while one is answered, which is most of a large cache's cost.
class KeyBatch {
 public:
  explicit KeyBatch(const engine::Keyspace& keyspace) : keyspace_(keyspace) {}

  [[nodiscard]] std::size_t size() const noexcept { return keys_.size(); }
  [[nodiscard]] const engine::TextKey& operator[](std::size_t index) const { return keys_[index]; }

  /// Returns false, though it still takes a place, if the key is too long or has no cache.
  bool add(std::string_view text) {
    engine::TextKey& key = keys_.emplace_back();
    if (text.size() <= limits::key_bytes) key = keyspace_.route(text, scratch_, likely_);
    if (key.cache == nullptr) [[unlikely]] {
      return false;
    }
    if (key.id.data() == scratch_.data()) [[unlikely]] {
      key.id = respelled_.emplace_back(scratch_);
    }
    likely_ = key.cache;
    return true;
  }

  /// Reads a key that has a cache. Keys are best read in order.
  [[gnu::always_inline]] detail::Guard read(std::size_t index, detail::Instant now) {
    if (index >= fetched_) prefetch_from(index);
    return keys_[index].read(now);
  }

  void clear() noexcept {
    keys_.clear();
    if (!respelled_.empty()) respelled_.clear();
    fetched_ = 0;
    // A reload may have replaced it.
    if (const auto* const first = keyspace_.caches().data();
        std::exchange(first_cache_, first) != first)
      likely_ = nullptr;
  }

 private:
  void prefetch_from(std::size_t first) noexcept {
    std::array<std::uint64_t, detail::TableView::prefetch_group> hashes;
    const std::size_t count = std::min(hashes.size(), size() - first);
    for (std::size_t i = 0; i < count; ++i) hashes[i] = keys_[first + i].hash;
    if (count > 1) keyspace_.table().prefetch_entries(std::span(hashes).first(count));
    fetched_ = first + count;
  }

  const engine::Keyspace& keyspace_;
  std::vector<engine::TextKey> keys_;
  std::size_t fetched_ = 0;
  const engine::TextCache* likely_ = nullptr;
  const engine::TextCache* first_cache_ = nullptr;
  std::string scratch_;
  std::deque<std::string> respelled_;
};

}  // namespace levee::server
