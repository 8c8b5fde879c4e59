#include "follow/backlog.hpp"

#include <algorithm>
#include <utility>

namespace levee::follow {

Changes& Backlog::open() { return open_ ? *open_ : open_.emplace(); }

void Backlog::close(const Commit& commit) {
  if (open_) add({commit, std::move(*open_)});
  open_.reset();
}

void Backlog::reach(Position position) { reached_ = std::max(reached_, position); }

void Backlog::doubt(std::size_t watch) {
  if (open_) open_->add_whole(watch);
  for (Pending& pending : pending_) pending.changes.add_whole(watch);
  with_changes_ = pending_.size();
}

void Backlog::expect(const Commit& commit, std::size_t watch) {
  Changes changes;
  changes.add_whole(watch);
  add({commit, std::move(changes)});
}

void Backlog::add(Pending pending) {
  constexpr std::size_t overhead = 256;
  if (!pending.changes.empty()) ++with_changes_;
  bytes_ += overhead + pending.changes.bytes();
  pending_.push_back(std::move(pending));
}

void Backlog::add_heartbeat(Instant time, Position position) {
  // Those of a feed that is far behind are too old to prove anything by the time it gets to them.
  constexpr std::size_t most = 1024;
  if (heartbeats_.size() == most) heartbeats_.pop_front();
  heartbeats_.push_back({time, position});
}

News Backlog::publish(const Visibility& is_visible) {
  News news;
  with_changes_ = bytes_ = 0;
  for (Pending& pending : std::exchange(pending_, {})) {
    if (is_visible(pending.commit)) {
      news.changes.merge(std::move(pending.changes));
    } else {
      add(std::move(pending));
    }
  }
  // What is not visible even now was not by any heartbeat, so it holds none back.
  while (has_reached_a_heartbeat()) {
    news.complete_as_of = heartbeats_.front().time;
    heartbeats_.pop_front();
  }
  return news;
}

bool Backlog::has_reached_a_heartbeat() const {
  return std::ranges::any_of(heartbeats_,
                             [&](const Heartbeat& each) { return each.position <= reached_; });
}

bool Backlog::is_full() const { return bytes_ > std::size_t{8} << 20U; }

}  // namespace levee::follow
