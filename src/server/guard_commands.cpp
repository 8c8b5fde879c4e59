#include "server/guard_commands.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/guards/degrade.hpp"
#include "server/cache_commands.hpp"
#include "server/invalidating.hpp"

namespace levee::server {

void run_degrade(const Call& call) {
  const std::optional<Degrade> to = engine::degrade_typed(excerpt(call.arguments[3]));
  const bool is_a_cache = is_word(call.arguments[1], "cache");
  if (!to || (!is_a_cache && !is_word(call.arguments[1], "source"))) {
    return call.reply().error(fmt::format("ERR write LEVEE.DEGRADE CACHE|SOURCE <name> {}",
                                          fmt::join(engine::degrade_names, "|")));
  }
  const engine::TextCache* const cache =
      is_a_cache ? cache_named(call, call.arguments[2]) : nullptr;
  if (is_a_cache && cache == nullptr) return;
  try {
    engine::Engine& engine = call.context.keyspace.engine();
    const std::string name(call.arguments[2].substr(0, 1001));
    is_a_cache ? cache->loader->check_degrade(*to) : engine.check_source(name);
    const detail::Acknowledge done = await_invalidation(call, write_ok);
    is_a_cache ? cache->loader->degrade(*to, done) : engine.degrade(name, *to, done);
  } catch (const OptionError& error) {
    call.reply().error(fmt::format("ERR {}", error.what()));
  }
}

void run_warm(const Call& call) {
  const engine::TextCache* const cache = cache_named(call, call.arguments[1]);
  if (cache == nullptr) return;
  try {
    cache->loader->warm();
    write_ok(call.reply());
  } catch (const OptionError& error) {
    call.reply().error(fmt::format("ERR {}", error.what()));
  }
}

void run_bigkeys(const Call& call) {
  constexpr std::size_t most = 100;
  std::vector<std::pair<std::size_t, std::string>> keys;
  for (const engine::TextCache& cache : call.context.keyspace.caches()) {
    for (const auto& [id, bytes] : cache.loader->health().big_values) {
      keys.emplace_back(bytes, engine::key_in(*cache.pattern, id).value_or(id));
    }
  }
  std::ranges::sort(keys, std::greater());
  keys.resize(std::min(keys.size(), most));
  resp::Writer out = call.reply();
  out.array(2 * keys.size());
  for (const auto& [bytes, key] : keys) {
    out.bulk(key);
    out.integer(static_cast<std::int64_t>(bytes));
  }
}

}  // namespace levee::server
