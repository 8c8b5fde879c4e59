#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include <levee/detail/tag.hpp>

#include "coherence/event.hpp"

namespace levee::engine {

/// The tags of a node's entries. Invalidating one touches no entry: each finds out when it is read.
/// Any thread may use it.
class TagRegistry {
 public:
  void invalidate(coherence::Subject tag);
  /// How many have been invalidated.
  [[nodiscard]] std::uint64_t count() const { return count_; }

  /// Calls `take` with the tags, before any of them can be invalidated, unless one may have been
  /// since `count` was `since`. Returns whether it did.
  bool attach(std::span<const coherence::Subject> tags, std::uint64_t since,
              const std::function<void(detail::Tags)>& take);

 private:
  std::mutex mutex_;
  std::unordered_map<coherence::Subject, std::weak_ptr<detail::Tag>> tags_;
  /// At this size, those that no entry has are dropped.
  std::size_t tidy_at_ = 0;
  std::atomic<std::uint64_t> count_{0};
  std::deque<coherence::Subject> latest_;
};

}  // namespace levee::engine
