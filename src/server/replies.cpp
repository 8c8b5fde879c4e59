#include "server/replies.hpp"

#include <map>
#include <utility>
#include <vector>

namespace levee::server {

void Replies::defer(ReadReply reply) {
  held_bytes_ = held_bytes() + reply.bytes();
  waiting_keys_ += reply.keys();
  waiting_.push_back({std::move(reply)});
}

void Replies::supply(std::size_t position, const engine::TextKey& key, detail::Guard hit) {
  const Place place{&waiting_.back().reply, position};
  if (hit) {
    answer(place, {.entry = std::move(hit), .tier = Tier::local});
  } else {
    misses_.push_back({place, key.to_load(), key.cache->loader});
  }
}

void Replies::answer(Place place, const Outcome& outcome) {
  const std::size_t before = place.reply->bytes();
  place.reply->answer(place.position, outcome);
  held_bytes_ += place.reply->bytes() - before;
}

void Replies::release_waiting() {
  const detail::Instant now = keyspace_.now();
  for (; can_release(); waiting_.pop_front()) {
    const auto& [reply, following] = waiting_.front();
    reply.write(ready_, now);
    ready_.append(following.view());
    waiting_keys_ -= reply.keys();
    held_bytes_ -= reply.bytes() + (waiting_.size() > 1 ? following.size() : 0);
  }
}

void Replies::load_misses() {
  // With this much loaded and not yet taken, only the reply that is due next goes on loading.
  constexpr std::size_t max_held_bytes = limits::loading_bytes;
  struct Group {
    std::vector<detail::NewEntry> keys;
    std::vector<Place> places;
    std::size_t bytes = 0;
  };
  std::map<detail::Loader*, Group> groups;
  for (; !misses_.empty() && loading_keys_ < limits::loading_keys &&
         loading_bytes_ < limits::loading_bytes;
       misses_.pop_front()) {
    auto& [place, key, loader] = misses_.front();
    if (held_bytes() > max_held_bytes && place.reply != &waiting_.front().reply) break;
    if (place.reply->has_failed()) {
      answer(place, {});
      continue;
    }
    Group& group = groups[loader];
    group.keys.push_back(std::move(key));
    group.places.push_back(place);
    ++loading_keys_;
    const std::size_t bytes = loader->typical_weight();
    group.bytes += bytes;
    loading_bytes_ += bytes;
  }

  for (auto& [loader, group] : groups) {
    // This object is touched only inside the task, which runs only if it is still there.
    auto done = [this, post = post_, bytes = group.bytes,
                 places = std::move(group.places)](std::vector<Outcome> loaded) mutable {
      post([this, bytes, places = std::move(places), loaded = std::move(loaded)] {
        for (std::size_t i = 0; i < places.size(); ++i) answer(places[i], loaded[i]);
        loading_keys_ -= places.size();
        loading_bytes_ -= bytes;
      });
    };
    loader->dispatch(loader->join(std::move(group.keys), std::nullopt, std::move(done)));
  }
}

}  // namespace levee::server
