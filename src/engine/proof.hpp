#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <optional>
#include <vector>

#include <levee/detail/space.hpp>

namespace levee::engine {

using detail::Instant;

/// A cache's proof, which is as old as the oldest of the log's and its links'. Any thread may use
/// it, and it takes no other lock.
class Proof {
 public:
  explicit Proof(bool needs_log) : log_(needs_log ? std::nullopt : std::optional(detail::never)) {}

  /// There is none until both of these have been called.
  void open(detail::Space& space) {
    change([&] { space_ = &space; });
  }
  void expect_links(std::size_t count) {
    change([&] { links_.emplace(count); });
  }

  void take_from_log(Instant moment) {
    change([&] { log_ = std::max(log_, std::optional(moment)); });
  }
  void take_from_link(std::size_t link, Instant moment) {
    change([&] { links_->at(link) = std::max(links_->at(link), std::optional(moment)); });
  }

  [[nodiscard]] std::optional<Instant> of_link(std::size_t link) const {
    const std::lock_guard lock(mutex_);
    return links_->at(link);
  }
  [[nodiscard]] std::optional<Instant> value() const {
    const std::lock_guard lock(mutex_);
    return given_;
  }

 private:
  template <class Change>
  void change(Change make) {
    const std::lock_guard lock(mutex_);
    make();
    if (space_ == nullptr || !links_) return;
    // A missing proof sorts first.
    const std::optional<Instant> oldest =
        links_->empty() ? log_ : std::min(log_, std::ranges::min(*links_));
    if (oldest && oldest != given_) space_->prove(given_.emplace(*oldest));
  }

  mutable std::mutex mutex_;
  detail::Space* space_ = nullptr;
  std::optional<Instant> log_;
  std::optional<std::vector<std::optional<Instant>>> links_;
  std::optional<Instant> given_;
};

}  // namespace levee::engine
