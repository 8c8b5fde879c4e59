#include "server/replies.hpp"

#include <algorithm>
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
  const Place place{&waiting_.back().reply, position, ++keys_supplied_};
  if (hit) {
    answer(place, {.entry = std::move(hit), .tier = Tier::local});
  } else {
    misses_.push_back({place, key.cache, std::string(key.id)});
    id_bytes_ += key.id.size();
  }
}

ReadReply* Replies::reserve() {
  defer({ReadForm::later, resp::Protocol::resp2, "", 1});
  return &waiting_.back().reply;
}

void Replies::fill(ReadReply* place, std::string_view reply) {
  // Smaller ones are cheaper to copy than to send one by one.
  constexpr std::size_t large = 32 * limits::kib;
  if (reply.size() >= large && outlet_ && ready_.empty() && place == &waiting_.front().reply)
    reply.remove_prefix(outlet_(reply));
  if (awaited_ == place) awaited_ = nullptr;
  held_bytes_ += reply.size();
  place->answer_with(reply);
}

Replies::Later Replies::await_reply(resp::Protocol protocol) {
  return [this, post = post_, place = reserve(), protocol](const WriteReply& write) {
    post([this, place, protocol, write] {
      resp::Buffer bytes;
      write({bytes, protocol});
      fill(place, bytes.view());
    });
  };
}

detail::Acknowledge Replies::await_log(resp::Protocol protocol, const WriteReply& write,
                                       const char* if_pending) {
  return [reply = await_reply(protocol), write, if_pending](Ack ack) {
    reply(ack == Ack::done ? write : [if_pending](resp::Writer out) {
      out.error(std::string("PENDING the group's log is out of reach, so ") + if_pending);
    });
  };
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
  struct Group {
    std::vector<Miss> misses;
    std::size_t bytes = 0;
  };
  std::map<detail::Loader*, Group> groups;
  for (; !misses_.empty() && loading_keys_ < limits::loading_keys &&
         loading_bytes_ < limits::loading_bytes;
       misses_.pop_front()) {
    Miss& miss = misses_.front();
    // With enough loaded and not yet taken, only the reply that is due next goes on loading.
    if (held_bytes() > limits::loading_bytes && miss.place.reply != &waiting_.front().reply) break;
    id_bytes_ -= miss.id.size();
    if (miss.place.reply->has_failed()) {
      answer(miss.place, {});
      continue;
    }
    const std::size_t bytes = miss.cache->loader->typical_weight();
    Group& group = groups[miss.cache->loader];
    group.misses.push_back(std::move(miss));
    group.bytes += bytes;
    loading_bytes_ += bytes;
    ++loading_keys_;
  }

  for (auto& [loader, group] : groups) {
    std::vector<detail::NewEntry> keys;
    keys.reserve(group.misses.size());
    for (const Miss& miss : group.misses) {
      keys.push_back(engine::TextEntries::make(loader->space(), miss.id));
    }
    // This object is touched only inside the task, which runs only if it is still there.
    auto done = [this, post = post_,
                 sent = std::move(group)](std::vector<Outcome> outcomes) mutable {
      post([this, back = std::move(sent), outcomes = std::move(outcomes)]() mutable {
        loading_keys_ -= back.misses.size();
        loading_bytes_ -= back.bytes;
        take_loaded(std::move(back.misses), outcomes);
      });
    };
    // The estimate may be far too low, so there is a firm limit too.
    loader->dispatch(
        loader->join(std::move(keys), {.max_weight = 2 * limits::loading_bytes}, std::move(done)));
  }
}

void Replies::take_loaded(std::vector<Miss> misses, const std::vector<Outcome>& outcomes) {
  for (std::size_t i = misses.size(); i-- > 0;) {
    if (!outcomes[i].is_withheld) {
      answer(misses[i].place, outcomes[i]);
      continue;
    }
    // The queue stays in the order of the replies, so that the one due next is never behind
    // another.
    const auto earlier = [&](const Miss& other) {
      return other.place.order < misses[i].place.order;
    };
    id_bytes_ += misses[i].id.size();
    misses_.insert(std::ranges::partition_point(misses_, earlier), std::move(misses[i]));
  }
}

}  // namespace levee::server
