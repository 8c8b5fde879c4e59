#include "redis/links.hpp"

#include <algorithm>
#include <mutex>

namespace levee::redis {

std::shared_ptr<Link> Links::to(const Endpoint& endpoint, Role role) {
  const Time now = time_now();
  for (auto& [link, wanted_at] : held_) {
    if (link->role() != role || link->endpoint() != endpoint) continue;
    wanted_at = now;
    return link;
  }
  auto link = std::make_shared<Link>(context_, endpoint, role);
  held_.push_back({link, now});
  link->tick(now, {});
  return link;
}

void Links::ask(Link& link, Words words, Answered answered) {
  auto done = [this, answered = std::move(answered)](const resp::Reply& reply) {
    const std::lock_guard lock(context_.loop.mutex());
    if (is_closed_) return;
    answered(reply);
    on_news_();
  };
  Call call({.words = std::move(words)}, std::move(done), context_.settings.timeout);
  call.is_pinned = true;
  link.submit(std::move(call));
}

Time Links::tick(Time now, Time::duration delay) {
  constexpr std::chrono::seconds linger{2};
  Time next = Time::max();
  for (auto& [link, wanted_at] : held_) {
    next = std::min(next, link->tick(now, delay));
    if (link.use_count() > 1 || !link->is_idle()) wanted_at = now;
    if (now - wanted_at > linger) std::exchange(link, nullptr)->close();
  }
  std::erase_if(held_, [](const Held& held) { return !held.link; });
  return next;
}

void Links::close() {
  is_closed_ = true;
  for (const Held& held : held_) held.link->close();
}

}  // namespace levee::redis
