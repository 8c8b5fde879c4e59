#include "coherence/event.hpp"

#include <levee/hash.hpp>

#include "text/wire.hpp"

namespace levee::coherence {
namespace {

constexpr std::uint8_t record_format = 1;

/// In an event's first byte, beside its kind.
constexpr std::uint8_t names_its_cache = 0x40;
constexpr std::uint8_t has_numbers = 0x80;

}  // namespace

std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed) {
  return detail::xxh3(bytes, seed);
}

Subject cache_subject(std::string_view cache) { return stable_hash(cache, 1); }
Subject key_subject(std::string_view cache, std::string_view id) {
  return stable_hash(id, cache_subject(cache));
}
Subject tag_subject(std::string_view tag) { return stable_hash(tag, 2); }

std::optional<Subject> Event::subject() const {
  if (invalidates_a_key()) return key_subject(cache, id);
  if (kind == Kind::tag) return tag_subject(id);
  if (kind == Kind::clear || kind == Kind::fade || kind == Kind::faded) return cache_subject(cache);
  return std::nullopt;
}

std::string Record::encode() const {
  std::string out(1, static_cast<char>(record_format));
  text::put_word(out, epoch);
  text::put_word(out, author);
  text::put_number(out, serial);
  std::string_view cache;
  for (const Event& event : events) {
    const bool is_plain = event.number == 0 && event.span == Duration(0) && event.start == Stamp();
    out += static_cast<char>(static_cast<unsigned>(event.kind) |
                             (event.cache == cache ? 0U : names_its_cache) |
                             (is_plain ? 0U : has_numbers));
    if (event.cache != cache) text::put_text(out, cache = event.cache);
    text::put_text(out, event.id);
    if (is_plain) continue;
    for (const auto number : {event.number, static_cast<std::uint64_t>(event.span.count()),
                              event.start.lineage, event.start.position}) {
      text::put_number(out, number);
    }
  }
  return out;
}

Record Record::decode(std::string_view text) {
  // A name is given once for a run of events, so a long one could be made to cost far more.
  constexpr std::size_t longest_name = 1024;
  text::Bytes bytes(text);
  if (bytes.byte() != record_format) throw text::Malformed();
  Record record{take_word(bytes), take_word(bytes), take_number(bytes)};
  for (std::string_view cache; !bytes.empty();) {
    const std::uint8_t first = bytes.byte();
    const auto kind = static_cast<Event::Kind>(first & (names_its_cache - 1U));
    if ((first & names_its_cache) != 0) cache = take_text(bytes);
    if (kind < Event::Kind::key || kind > Event::Kind::hot || cache.size() > longest_name)
      throw text::Malformed();
    Event& event =
        record.events.emplace_back(Event{kind, std::string(cache), std::string(take_text(bytes))});
    if ((first & has_numbers) == 0) continue;
    event.number = take_number(bytes);
    event.span = Duration(std::min<std::uint64_t>(take_number(bytes), detail::never));
    event.start = {take_number(bytes), take_number(bytes)};
  }
  return record;
}

}  // namespace levee::coherence
