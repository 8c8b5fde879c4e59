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

std::vector<Event> Fences::take_lapsed(Instant now) {
  // Each look goes through them all, so those that lapse close together wait for each other.
  constexpr Duration shortest_pause(1000);
  std::vector<Event> lapsed;
  if (now < detail::after(next_lapse_, shortest_pause)) return lapsed;
  next_lapse_ = detail::never;
  std::erase_if(open_, [&](const auto& each) {
    const auto& [event, until] = each.second;
    if (until <= now) lapsed.push_back(event);
    if (until > now) next_lapse_ = std::min(next_lapse_, until);
    return until <= now;
  });
  return lapsed;
}

bool Fences::covers(Subject key) const {
  const auto first = open_.lower_bound({key, 0});
  return first != open_.end() && first->first.first == key;
}

std::vector<Event> Fences::events(Instant now) const {
  std::vector<Event> events;
  for (const auto& [name, fence] : open_) {
    if (now < fence.until) events.emplace_back(fence.event).span = Duration(fence.until - now);
  }
  return events;
}

}  // namespace levee::coherence
