#include "server/cache_commands.hpp"

#include <fmt/format.h>

#include <string>

#include "config/units.hpp"
#include "relay/relay.hpp"
#include "server/invalidating.hpp"

namespace levee::server {
namespace {

template <class Describe>
std::string list_caches(const engine::Keyspace& keyspace, Describe describe) {
  constexpr std::size_t most = 20;
  const auto caches = keyspace.caches();
  std::string list = caches.empty() ? "none" : "";
  for (const engine::TextCache& cache : caches.first(std::min(most, caches.size()))) {
    list += (list.empty() ? "" : ", ") + describe(cache);
  }
  return caches.size() > most ? fmt::format("{} and {} more", list, caches.size() - most) : list;
}

}  // namespace

const engine::TextCache* cache_named(const Call& call, std::string_view name) {
  const engine::Keyspace& keyspace = call.context.keyspace;
  if (const engine::TextCache* cache = keyspace.named(name)) return cache;
  call.reply().error(fmt::format("ERR no cache is named '{}'; the caches are: {}", excerpt(name),
                                 list_caches(keyspace, [](const auto& one) { return one.name; })));
  return nullptr;
}

void run_clear(const Call& call) {
  if (relay::Aside* const aside =
          call.context.relay ? call.context.relay->aside_named(call.arguments[1]) : nullptr) {
    if (call.arguments.size() > 2)
      return call.reply().error(
          "ERR a cache with no source is cleared at once; leave out the period");
    aside->clear([reply = call.replies.await_reply(call.client.protocol)](Ack ack) {
      reply([ack](resp::Writer out) {
        ack == Ack::done ? write_ok(out)
                         : out.error(
                               "PENDING Redis is out of reach, or does not let Levee scan and "
                               "unlink those keys; Levee keeps trying");
      });
    });
    return call.replies.hold_commands();
  }
  const engine::TextCache* const cache = cache_named(call, call.arguments[1]);
  if (cache == nullptr) return;
  Duration spread(0);
  try {
    if (call.arguments.size() > 2) spread = config::parse_duration(excerpt(call.arguments[2]));
  } catch (const std::invalid_argument& error) {
    return call.reply().error(fmt::format("ERR the period to spread it over: {}", error.what()));
  }
  cache->loader->clear(spread, await_invalidation(call, write_ok));
  // A read that is answered after the OK must also run after it.
  if (spread > Duration(0)) call.replies.hold_commands();
}

void refuse_flush(const Call& call) {
  call.reply().error("ERR the data is in the database; to empty a cache, send LEVEE.CLEAR <cache>");
}

std::string unwritable(const engine::Keyspace& keyspace, std::string_view key) {
  std::string scratch;
  const engine::TextCache* const cache = keyspace.route(key, scratch, nullptr).cache;
  if (cache == nullptr) return "ERR a reload has just taken this key's cache away; try again";
  // Not READONLY, which makes clients reconnect in search of a primary.
  return fmt::format(
      "ERR '{}' is read from the database by cache '{}' and cannot be written: update the database",
      excerpt(key), cache->name);
}

void refuse_write(const Call& call) {
  const std::string_view key = call.arguments[1];
  std::string scratch;
  if (call.context.keyspace.route(key, scratch, nullptr).cache == nullptr)
    return refuse_key(call, key);
  call.reply().error(unwritable(call.context.keyspace, key));
}

void refuse_key(const Call& call, std::string_view key) {
  if (key.size() > limits::key_bytes) {
    call.reply().error(fmt::format("ERR a key may have at most {} bytes", limits::key_bytes));
    return;
  }
  const auto describe = [](const engine::TextCache& cache) { return cache.pattern->describe(); };
  call.reply().error(fmt::format("ERR '{}' matches no cache; the key patterns are: {}",
                                 excerpt(key), list_caches(call.context.keyspace, describe)));
}

}  // namespace levee::server
