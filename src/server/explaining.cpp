#include "server/explaining.hpp"

#include <algorithm>

#include "engine/insight/explain.hpp"
#include "server/cache_commands.hpp"

namespace levee::server {
namespace {

void write_facts(resp::Writer out, const engine::Explanation& facts) {
  out.map(facts.size());
  for (const auto& [name, fact] : facts) {
    std::string flat = name;
    std::ranges::replace(flat, '.', '_');
    out.bulk(flat);
    if (const auto* const text = std::get_if<std::string>(&fact)) {
      out.bulk(*text);
    } else if (const auto* const number = std::get_if<std::int64_t>(&fact)) {
      out.integer(*number);
    } else if (const auto* const flag = std::get_if<bool>(&fact)) {
      out.integer(*flag ? 1 : 0);
    } else {
      out.null();
    }
  }
}

}  // namespace

void run_explain(const Call& call) {
  const bool shows_value = call.arguments.size() > 2;
  if (shows_value && !is_word(call.arguments[2], "value"))
    return call.reply().error("ERR write LEVEE.EXPLAIN key [VALUE]");
  if (call.arguments[1].size() > limits::key_bytes) return refuse_key(call, call.arguments[1]);
  engine::explain(
      call.context.keyspace.engine(), std::string(call.arguments[1]), shows_value,
      [reply = call.replies.await_reply(call.client.protocol)](engine::Explanation found) {
        reply([facts = std::move(found)](resp::Writer out) { write_facts(out, facts); });
      });
  // Its reply may be large, and is not counted until it comes.
  call.replies.hold_commands();
}

}  // namespace levee::server
