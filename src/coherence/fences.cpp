#include "coherence/fences.hpp"

#include <algorithm>

namespace levee::coherence {

void Fences::apply(const Event& event, Instant now) {
  const std::pair name(key_subject(event.cache, event.id), event.number);
  if (event.kind == Event::Kind::unfence) {
    open_.erase(name);
    return;
  }
  Fence& fence = open_[name];
  fence = {event, std::max(fence.until, detail::after(now, event.span))};
  next_lapse_ = std::min(next_lapse_, fence.until);
}

void Fences::forget_lapsed(Instant now) {
  constexpr Duration shortest_pause(1000);
  if (now < detail::after(next_lapse_, shortest_pause)) return;
  std::erase_if(open_, [&](const auto& each) { return each.second.until <= now; });
  next_lapse_ = detail::never;
  for (const auto& [name, fence] : open_) next_lapse_ = std::min(next_lapse_, fence.until);
}

bool Fences::covers(Subject key, Instant now) const {
  return std::any_of(open_.lower_bound({key, 0}), open_.upper_bound({key, UINT64_MAX}),
                     [&](const auto& each) { return now < each.second.until; });
}

std::vector<Event> Fences::events(Instant now) const {
  std::vector<Event> events;
  for (const auto& [name, fence] : open_) {
    if (now < fence.until) events.emplace_back(fence.event).span = Duration(fence.until - now);
  }
  return events;
}

}  // namespace levee::coherence
