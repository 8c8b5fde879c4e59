#include "engine/tags.hpp"

#include <algorithm>
#include <utility>

namespace levee::engine {

void TagRegistry::invalidate(coherence::Subject tag) {
  constexpr std::size_t most_remembered = 16384;
  const std::lock_guard lock(mutex_);
  if (const auto known = tags_.extract(tag)) {
    if (const auto held = known.mapped().lock()) held->is_invalid = true;
  }
  if (latest_.size() == most_remembered) latest_.pop_front();
  latest_.push_back(tag);
  ++count_;
}

bool TagRegistry::attach(std::span<const coherence::Subject> tags, std::uint64_t since,
                         const std::function<void(detail::Tags)>& take) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t missed = count_ - since;
  if (missed > latest_.size() ||
      std::find_first_of(latest_.end() - static_cast<std::ptrdiff_t>(missed), latest_.end(),
                         tags.begin(), tags.end()) != latest_.end()) {
    return false;
  }
  if (tags_.size() >= tidy_at_) {
    std::erase_if(tags_, [](const auto& each) { return each.second.expired(); });
    tidy_at_ = tags_.size() + tags_.size() / 2 + 1024;
  }
  detail::Tags held;
  for (const coherence::Subject tag : tags) {
    std::weak_ptr<detail::Tag>& known = tags_[tag];
    std::shared_ptr<detail::Tag> live = known.lock();
    if (!live) known = live = std::make_shared<detail::Tag>(tag);
    held.push_back(std::move(live));
  }
  take(std::move(held));
  return true;
}

}  // namespace levee::engine
