#include "engine/group/writing.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

namespace levee::engine {
namespace {

/// Opens a fence again before it lapses, for as long as this lasts.
class Renewal {
 public:
  Renewal(Group& group, Timers& timers, std::vector<Event> fence)
      : state_(std::make_shared<State>(group, timers, std::move(fence))) {
    const std::lock_guard lock(state_->mutex);
    plan(state_);
  }
  Renewal(const Renewal&) = delete;
  Renewal& operator=(const Renewal&) = delete;
  ~Renewal() {
    const std::lock_guard lock(state_->mutex);
    state_->fence.clear();
    state_->timers.cancel(state_->timer);
  }

 private:
  struct State {
    State(Group& its_group, Timers& its_timers, std::vector<Event> events)
        : group(its_group), timers(its_timers), fence(std::move(events)) {}

    Group& group;
    Timers& timers;
    std::mutex mutex;
    std::vector<Event> fence;
    Timers::Id timer;
  };

  static void plan(const std::shared_ptr<State>& state) {
    if (state->fence.empty()) return;
    const Duration shortest = std::ranges::min(state->fence, {}, &Event::span).span;
    state->timer = state->timers.add(state->timers.after(shortest / 3), [state] {
      const std::lock_guard lock(state->mutex);
      if (!state->fence.empty()) state->group.submit(state->fence, nullptr);
      plan(state);
    });
  }

  std::shared_ptr<State> state_;
};

}  // namespace

std::vector<Event> fence_events(Event::Kind kind, std::span<const Key> keys, std::uint64_t fence) {
  std::vector<Event> events;
  for (const auto& [cache, id] : keys) {
    events.push_back({kind, cache->name(), id, fence,
                      kind == Event::Kind::fence ? cache->fence_time() : Duration(0)});
  }
  return events;
}

Written write(Group& group, Timers& timers, std::span<const Key> keys,
              const std::function<void()>& commit) {
  const std::uint64_t fence = random_number();
  const auto submit = [&](Event::Kind kind) {
    return detail::await_ack(
        [&](Acknowledge done) { group.submit(fence_events(kind, keys, fence), std::move(done)); });
  };
  if (!group.has_room_for_fences(keys.size())) return Written::not_committed;
  if (submit(Event::Kind::fence) == Ack::pending) {
    group.submit(fence_events(Event::Kind::unfence, keys, fence), nullptr);
    return Written::not_committed;
  }
  {
    const Renewal renewal(group, timers, fence_events(Event::Kind::fence, keys, fence));
    commit();
  }
  return submit(Event::Kind::unfence) == Ack::done ? Written::committed : Written::pending;
}

}  // namespace levee::engine
