#include "server/hot_commands.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include <fmt/format.h>

#include "config/units.hpp"
#include "engine/hot/detector.hpp"
#include "server/invalidating.hpp"
#include "text/numbers.hpp"

namespace levee::server {
namespace {

using Words = std::span<const std::string_view>;

constexpr const char* usage =
    "write LEVEE.HOTKEYS [MARK key [hold] | UNMARK key | TOP READS|BYTES | RULES | "
    "RULE PREFIX|KEY text threshold [window [hold]] | RULE PREFIX|KEY text RESET]";

/// One byte too long is enough to be refused.
std::string key_in(std::string_view word) {
  return std::string(word.substr(0, hot::longest_key + 1));
}

Duration duration_in(Words words, std::size_t index, Duration otherwise) {
  return index < words.size() ? config::parse_duration(excerpt(words[index])) : otherwise;
}

coherence::Event rule_change(const engine::Detector& detector, Words words) {
  HotRule rule;
  if (!is_word(words[0], "prefix") && !is_word(words[0], "key")) throw std::invalid_argument(usage);
  (is_word(words[0], "key") ? rule.key : rule.prefix) = key_in(words[1]);
  if (is_word(words[2], "reset") && words.size() == 3) return detector.resetting(rule);
  rule.threshold = text::read_number<std::size_t>(words[2]);
  rule.window = duration_in(words, 3, rule.window);
  rule.hold = duration_in(words, 4, rule.hold);
  return detector.setting(rule);
}

/// Throws std::invalid_argument.
coherence::Event change_in(const engine::Detector& detector, Words words) {
  const auto is = [&](std::string_view action, std::size_t least, std::size_t most) {
    return is_word(words[0], action) && words.size() > least && words.size() <= most + 1;
  };
  if (is("mark", 1, 2))
    return detector.marking(key_in(words[1]), duration_in(words, 2, Duration::max()));
  if (is("unmark", 1, 1)) return detector.marking(key_in(words[1]), Duration(0));
  if (is("rule", 3, 5)) return rule_change(detector, words.subspan(1));
  throw std::invalid_argument(usage);
}

void write_rules(resp::Writer out, const std::vector<HotRule>& rules) {
  out.array(rules.size());
  for (const HotRule& rule : rules) {
    out.map(4);
    out.bulk(rule.key ? "key" : "prefix");
    out.bulk(rule.key ? *rule.key : *rule.prefix);
    out.bulk("threshold");
    out.integer(static_cast<std::int64_t>(*rule.threshold));
    out.bulk("window_ms");
    out.integer(rule.window.count());
    out.bulk("hold_ms");
    out.integer(rule.hold.count());
  }
}

void reply_with_top(const Call& call, engine::Detector& detector, bool by_bytes) {
  detector.top(
      [by_bytes, reply = call.replies.await_reply(call.client.protocol)](const TopKeys& top) {
        reply([by_bytes, keys = by_bytes ? top.by_bytes : top.by_reads](resp::Writer out) {
          out.array(2 * keys.size());
          for (const auto& [key, reads, bytes] : keys) {
            out.bulk(key);
            out.integer(
                static_cast<std::int64_t>(std::ceil(std::min(by_bytes ? bytes : reads, 0x1p62))));
          }
        });
      });
}

}  // namespace

void run_hot(const Call& call) {
  engine::Detector& detector = call.context.keyspace.engine().detector();
  detector.census().note(call.arguments[1], 0);
  call.reply().integer(detector.is_hot(call.arguments[1]) ? 1 : 0);
}

void run_hotkeys(const Call& call) {
  engine::Detector& detector = call.context.keyspace.engine().detector();
  const Words words = call.arguments.subspan(1);
  if (words.empty()) {
    const std::vector<std::string> keys = detector.list();
    resp::Writer out = call.reply();
    out.array(keys.size());
    for (const std::string& key : keys) out.bulk(key);
    return;
  }
  if (words.size() == 1 && is_word(words[0], "rules"))
    return write_rules(call.reply(), detector.census().rules());
  if (words.size() == 2 && is_word(words[0], "top") &&
      (is_word(words[1], "reads") || is_word(words[1], "bytes")))
    return reply_with_top(call, detector, is_word(words[1], "bytes"));
  try {
    const coherence::Event change = change_in(detector, words);
    detector.group().submit({change}, await_invalidation(call, write_ok));
  } catch (const std::invalid_argument& error) {
    call.reply().error(fmt::format("ERR {}", error.what()));
  }
}

}  // namespace levee::server
