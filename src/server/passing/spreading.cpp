#include "server/passing/spreading.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "local/random.hpp"
#include "text/numbers.hpp"

namespace levee::server {
namespace {

using Kind = relay::Command::Kind;
using Frames = std::vector<std::string>;
/// Requests, each with its slot.
using Requests = std::vector<std::pair<std::size_t, std::string>>;

/// Calls `ask(slot, request, on_reply)` for each, and `done` with all their replies.
template <class Ask>
void gather(Requests requests, Ask ask, std::function<void(const Frames&)> done) {
  struct Gathering {
    Frames replies;
    std::size_t left;
    std::function<void(const Frames&)> done;
  };
  const auto all = std::make_shared<Gathering>(
      Gathering{Frames(requests.size()), requests.size(), std::move(done)});
  for (std::size_t i = 0; i < requests.size(); ++i) {
    ask(requests[i].first, std::move(requests[i].second), [all, i](std::string_view reply) {
      all->replies[i] = reply;
      if (--all->left == 0) all->done(all->replies);
    });
  }
}

/// The reply is the first error, or else what `merge` makes of them all.
void ask_all(relay::Channel& channel, Requests requests,
             std::function<std::string(const Frames&)> merge, relay::OnReply on_reply) {
  gather(std::move(requests), std::bind_front(&relay::Channel::ask, &channel),
         [merge = std::move(merge), on_reply = std::move(on_reply)](const Frames& replies) {
           const auto error = std::ranges::find_if(replies, resp::is_error);
           on_reply(error != replies.end() ? *error : merge(replies));
         });
}

std::string array_of(const std::vector<std::string_view>& elements) {
  return fmt::format("*{}\r\n{}", elements.size(), fmt::join(elements, ""));
}

std::string first_of(const Frames& replies) { return replies.front(); }

std::string sum_of(const Frames& replies) {
  std::int64_t sum = 0;
  for (const std::string& reply : replies) sum += resp::integer_of(reply).value_or(0);
  return fmt::format(":{}\r\n", sum);
}

void add_apps_keys(const relay::Site& site, std::string_view list,
                   std::vector<std::string_view>& keys) {
  std::ranges::copy_if(resp::elements_of(list), std::back_inserter(keys),
                       [&](std::string_view key) { return !site.is_own(resp::text_of(key)); });
}

bool split_by_slot(relay::Channel& channel, Kind kind, relay::Words words, relay::Words keys,
                   relay::OnReply& on_reply) {
  const std::size_t step = kind == Kind::scattered ? 2 : 1;
  std::map<std::size_t, std::vector<std::size_t>> places_by_slot;
  for (std::size_t place = 0; place < keys.size(); ++place)
    places_by_slot[redis::slot_of(keys[place])].push_back(place);
  if (places_by_slot.size() < 2 || (words.size() - 1) % step != 0) return false;

  Requests requests;
  for (const auto& [slot, places] : places_by_slot) {
    std::vector<std::string_view> part{words[0]};
    for (const std::size_t place : places)
      std::ranges::copy(words.subspan(1 + step * place, step), std::back_inserter(part));
    requests.emplace_back(slot, relay::encode(part));
  }
  auto put_in_order = [places_by_slot = std::move(places_by_slot),
                       count = keys.size()](const Frames& replies) {
    std::vector<std::string_view> values(count);
    for (auto reply = replies.begin(); const auto& [slot, places] : places_by_slot) {
      const std::vector<std::string_view> some = resp::elements_of(*reply++);
      if (some.size() != places.size())
        return relay::error_frame("ERR Redis gave another number of values");
      for (std::size_t i = 0; i < some.size(); ++i) values[places[i]] = some[i];
    }
    return array_of(values);
  };
  if (kind == Kind::gathered) {
    ask_all(channel, std::move(requests), std::move(put_in_order), std::move(on_reply));
  } else {
    ask_all(channel, std::move(requests), kind == Kind::scattered ? first_of : sum_of,
            std::move(on_reply));
  }
  return true;
}

Requests for_each_shard(const relay::Channel& channel, relay::Words words) {
  Requests requests;
  for (const auto& [endpoint, slot] : channel.map().shards)
    requests.emplace_back(slot, relay::encode(words));
  if (requests.empty()) requests.emplace_back(0, relay::encode(words));
  return requests;
}

/// One shard's success is enough, and that a shard runs no script says the least.
void kill_script(relay::Channel& channel, relay::Words words, relay::OnReply on_reply) {
  gather(for_each_shard(channel, words), std::bind_front(&relay::Channel::ask_urgently, &channel),
         [on_reply = std::move(on_reply)](const Frames& replies) {
           on_reply(*std::ranges::min_element(replies, {}, [](const std::string& reply) {
             return std::pair(resp::is_error(reply), reply.starts_with("-NOTBUSY"));
           }));
         });
}

/// Over a Cluster, a cursor's low bits say which shard it is of.
void scan(relay::Channel& channel, const relay::Site& site, relay::Words words,
          relay::OnReply on_reply) {
  const std::uint64_t shards = site.is_cluster() ? 1024 : 1;
  const std::vector<relay::Map::Shard>& all = channel.map().shards;
  const auto cursor = words.size() > 1 ? text::read_number<std::uint64_t>(words[1]) : std::nullopt;
  const std::uint64_t shard = cursor.value_or(0) % shards;
  if (site.is_cluster() && words.size() > 1 &&
      (!cursor || shard >= std::max<std::size_t>(all.size(), 1)))
    return on_reply("-ERR invalid cursor\r\n");
  std::vector<std::string_view> request(words.begin(), words.end());
  const std::string within = std::to_string(cursor.value_or(0) / shards);
  if (cursor) request[1] = within;
  const auto merge = [&site, shards, shard,
                      is_last = shard + 1 >= all.size()](const Frames& replies) {
    const std::vector<std::string_view> parts = resp::elements_of(replies[0]);
    if (parts.size() != 2) return replies[0];
    const std::uint64_t next =
        text::read_number<std::uint64_t>(resp::text_of(parts[0])).value_or(0);
    const std::string shown = std::to_string(next != 0 ? next * shards + shard
                                             : is_last ? 0
                                                       : shard + 1);
    std::vector<std::string_view> keys;
    add_apps_keys(site, parts[1], keys);
    return fmt::format("*2\r\n${}\r\n{}\r\n{}", shown.size(), shown, array_of(keys));
  };
  ask_all(channel, {{all.empty() ? 0 : all[shard].first_slot, relay::encode(request)}}, merge,
          std::move(on_reply));
}

/// It draws several times at once, since some will be Levee's.
void draw(relay::Channel& channel, const relay::Site& site, relay::Words words,
          relay::OnReply on_reply) {
  constexpr std::size_t draws = 64;
  Requests requests;
  while (requests.size() < draws)
    std::ranges::move(for_each_shard(channel, words), std::back_inserter(requests));
  const auto merge = [&site, nothing = channel.identity().protocol == resp::Protocol::resp3
                                           ? "_\r\n"
                                           : "$-1\r\n"](Frames keys) {
    std::erase_if(keys, [&](const std::string& key) {
      return resp::is_null(key) || site.is_own(resp::text_of(key));
    });
    return keys.empty() ? nothing : keys[local::random_number() / 2 % keys.size()];
  };
  ask_all(channel, std::move(requests), merge, std::move(on_reply));
}

}  // namespace

bool spread(relay::Channel& channel, const relay::Site& site, const relay::Command& command,
            relay::Words words, relay::Words keys, relay::OnReply& on_reply) {
  const auto list = [&site](const Frames& replies) {
    std::vector<std::string_view> found;
    for (const std::string& reply : replies) add_apps_keys(site, reply, found);
    return array_of(found);
  };
  switch (command.kind) {
    case Kind::gathered:
    case Kind::counted:
    case Kind::deleted:
    case Kind::scattered:
      return site.is_cluster() && split_by_slot(channel, command.kind, words, keys, on_reply);
    case Kind::listed:
      ask_all(channel, for_each_shard(channel, words), list, std::move(on_reply));
      return true;
    case Kind::sized:
    case Kind::flushed:
    case Kind::everywhere:
      ask_all(channel, for_each_shard(channel, words),
              command.kind == Kind::sized ? sum_of : first_of, std::move(on_reply));
      return true;
    case Kind::scanned:
      scan(channel, site, words, std::move(on_reply));
      return true;
    case Kind::killing:
      kill_script(channel, words, std::move(on_reply));
      return true;
    case Kind::random:
      draw(channel, site, words, std::move(on_reply));
      return true;
    default:
      return false;
  }
}

}  // namespace levee::server
