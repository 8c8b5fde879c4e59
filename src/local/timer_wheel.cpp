#include "local/timer_wheel.hpp"

#include <algorithm>
#include <utility>

namespace levee::local {

void TimerWheel::schedule_tick(std::uint32_t bucket, Tick tick) {
  tick = std::max(tick, cursor_);
  Tick& due = due_.at(bucket);
  if (due != 0 && due <= tick) return;
  // A place on another spoke is dropped when that spoke comes round.
  due = tick;
  spokes_[tick % spoke_count].push_back(bucket);
}

void TimerWheel::inherit(std::uint32_t bucket, std::uint32_t from) {
  if (const Tick due = due_.at(from); due != 0) schedule_tick(bucket, due);
}

void TimerWheel::begin_turn(Instant now) {
  const Tick end = std::max(cursor_, tick_of(now));
  // The cursor's own spoke comes again, since its tick was not over the last time.
  next_spoke_ = end - std::min(end - std::min(cursor_, next_spoke_), spoke_count - 1);
  cursor_ = end;
}

bool TimerWheel::advance(std::vector<std::uint32_t>& due) {
  if (passing_.empty()) {
    if (next_spoke_ > cursor_) return false;
    passing_spoke_ = next_spoke_++ % spoke_count;
    passing_ = std::exchange(spokes_[passing_spoke_], {});
  }
  const Tick spoke = passing_spoke_;
  for (int step = 0; step < 64 && !passing_.empty(); ++step) {
    const std::uint32_t bucket = passing_.back();
    passing_.pop_back();
    Tick& tick = due_[bucket];
    if (tick == 0 || tick % spoke_count != spoke) continue;
    if (tick > cursor_) {
      spokes_[spoke].push_back(bucket);
    } else {
      tick = 0;
      due.push_back(bucket);
    }
  }
  if (passing_.empty()) passing_.shrink_to_fit();
  return true;
}

}  // namespace levee::local
