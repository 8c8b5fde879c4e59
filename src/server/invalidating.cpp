#include "server/invalidating.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "engine/group/writing.hpp"
#include "server/cache_commands.hpp"
#include "text/numbers.hpp"

namespace levee::server {
namespace {

using coherence::Event;

/// Replies with an error if one has no cache.
std::optional<std::vector<Key>> keys_of(const Call& call, std::span<const std::string_view> texts) {
  std::vector<Key> keys;
  std::string scratch;
  for (const std::string_view text : texts) {
    const auto key = text.size() > limits::key_bytes
                         ? engine::TextKey()
                         : call.context.keyspace.route(text, scratch, nullptr);
    if (key.cache == nullptr) {
      refuse_key(call, text);
      return std::nullopt;
    }
    keys.push_back(key.for_group());
  }
  return keys;
}

WriteReply count_of(std::size_t count) {
  return [count](resp::Writer out) { out.integer(static_cast<std::int64_t>(count)); };
}

}  // namespace

detail::Acknowledge await_invalidation(const Call& call, const WriteReply& write) {
  return call.replies.await_log(call.client.protocol, write,
                                "only this node has applied it so far, and keeps trying");
}

void delete_keys(const Call& call, std::span<const Key> keys) {
  std::vector<Event> events;
  for (const auto& [cache, id] : keys) {
    // One at a time, since writers may share the connection. Earlier ones may be closed already.
    const auto [first, last] = call.client.fences.equal_range({cache->name(), id});
    const std::uint64_t fence =
        first == last ? 0 : call.client.fences.extract(std::prev(last)).mapped();
    events.push_back(
        {fence == 0 ? Event::Kind::key : Event::Kind::unfence, cache->name(), id, fence});
  }
  call.context.keyspace.group().submit(std::move(events),
                                       await_invalidation(call, count_of(keys.size())));
}

void run_deltag(const Call& call) {
  std::vector<Event> events;
  for (const std::string_view tag : call.arguments.subspan(1)) {
    if (tag.size() > limits::key_bytes)
      return call.reply().error(
          fmt::format("ERR a tag may have at most {} bytes", limits::key_bytes));
    events.push_back({Event::Kind::tag, "", std::string(tag)});
  }
  call.context.keyspace.group().submit(
      std::move(events), await_invalidation(call, count_of(call.arguments.size() - 1)));
}

void run_fence(const Call& call) {
  constexpr std::size_t most_remembered = 1024;
  engine::Group& group = call.context.keyspace.group();
  const auto keys = keys_of(call, call.arguments.subspan(1));
  if (!keys) return;
  if (!group.has_room_for_fences(keys->size()))
    return call.reply().error("OVERLOADED too many fences are open; do not commit");
  const std::uint64_t fence = engine::random_number();
  for (const auto& [cache, id] : *keys) {
    if (call.client.fences.size() == most_remembered)
      call.client.fences.erase(call.client.fences.begin());
    call.client.fences.emplace(std::pair(cache->name(), id), fence);
  }
  const auto done = call.replies.await_log(
      call.client.protocol, [fence](resp::Writer out) { out.bulk(fmt::to_string(fence)); },
      "there is no fence; do not commit");
  group.submit(
      engine::fence_events(Event::Kind::fence, *keys, fence),
      [&group, done, undoing = engine::fence_events(Event::Kind::unfence, *keys, fence)](Ack ack) {
        if (ack == Ack::pending) group.submit(undoing, nullptr);
        done(ack);
      });
}

void run_unfence(const Call& call) {
  const auto fence = text::read_number<std::uint64_t>(call.arguments[1]);
  if (!fence) return call.reply().error("ERR give what LEVEE.FENCE answered, and then its keys");
  const auto keys = keys_of(call, call.arguments.subspan(2));
  if (!keys) return;
  for (const auto& [cache, id] : *keys) {
    const auto [first, last] = call.client.fences.equal_range({cache->name(), id});
    const auto found =
        std::find_if(first, last, [&](const auto& each) { return each.second == *fence; });
    if (found != last) call.client.fences.erase(found);
  }
  call.context.keyspace.group().submit(engine::fence_events(Event::Kind::unfence, *keys, *fence),
                                       await_invalidation(call, count_of(keys->size())));
}

}  // namespace levee::server
