#include <map>
#include <utility>

#include "engine/hot/census.hpp"
#include "server/passing/passage.hpp"
#include "server/passing/spreading.hpp"
#include "text/numbers.hpp"

namespace levee::server {
namespace {

/// A write of a whole value, on no condition.
struct PlainSet {
  std::string_view value;
  /// If it is given as a span of time.
  std::optional<Duration> ttl{};
};

std::optional<PlainSet> as_plain_set(relay::Words words) {
  const auto timed = [](std::string_view value, std::string_view count,
                        bool in_seconds) -> std::optional<PlainSet> {
    const auto number = text::read_number<std::uint32_t>(count).value_or(0);
    // Redis refuses the rest, or they are too long for jitter to matter.
    if (number == 0 || count.starts_with('0')) return std::nullopt;
    return PlainSet{value, Duration(number) * (in_seconds ? 1000 : 1)};
  };
  if (is_word(words[0], "setex") || is_word(words[0], "psetex"))
    return words.size() == 4 ? timed(words[3], words[2], is_word(words[0], "setex")) : std::nullopt;
  if (!is_word(words[0], "set") || words.size() < 3) return std::nullopt;
  if (words.size() == 3 || (words.size() == 4 && is_word(words[3], "keepttl")))
    return PlainSet{words[2]};
  if (words.size() != 5) return std::nullopt;
  if (is_word(words[3], "exat") || is_word(words[3], "pxat")) return PlainSet{words[2]};
  const bool in_seconds = is_word(words[3], "ex");
  return in_seconds || is_word(words[3], "px") ? timed(words[2], words[4], in_seconds)
                                               : std::nullopt;
}

}  // namespace

void Passage::send(const relay::Command& command, Words words, relay::OnReply on_reply) {
  if (spread(*channel_, relay_.site, command, words, keys_, on_reply)) return;
  const std::size_t slot =
      keys_.empty() ? channel_->any_slot() : relay_.site.slot_of(keys_.front());
  channel_->ask(slot, relay::encode(words), std::move(on_reply));
}

void Passage::pass(Place place, Words words) {
  const relay::Command& command = *relay::find_command(words);
  if (command.reads()) {
    for (const std::string_view key : keys_) census().note(key, 0);
  }
  if (!command.writes() && command.kind != Kind::flushed)
    return send(command, words, filling(place));
  relay::Aside* const aside = keys_.size() == 1 ? relay_.aside_for(identity(), keys_[0]) : nullptr;
  if (aside != nullptr && pass_set(place, words, *aside)) return;
  send(command, words,
       [self = shared_from_this(), place,
        end_write = begin_write(command, words)](std::string_view reply) {
         end_write(reply);
         self->fill(place, reply);
       });
}

void Passage::pass_blocking(Place place, Words words) {
  channel_->dedicate();
  channel_->is_blocked = true;
  const relay::Command& command = *relay::find_command(words);
  send(command, words,
       [self = shared_from_this(), place,
        end_write = begin_write(command, words)](std::string_view reply) {
         self->channel_->is_blocked = false;
         end_write(reply);
         self->fill(place, reply);
       });
}

Passage::EndWrite Passage::begin_write(const relay::Command& command, Words words) {
  std::vector<relay::Copies::Stripe> stripes;
  stripes.reserve(keys_.size());
  const bool may_write = !is_a_stranger();
  std::map<relay::Aside*, std::vector<std::string>> asides;
  for (const std::string_view key : keys_) {
    stripes.push_back(relay_.copies.stripe_of(key));
    relay::Aside* const aside = relay_.aside_for(identity(), key);
    if (aside != nullptr) asides[aside].emplace_back(key);
    if (aside != nullptr && command.kind == Kind::deleted && may_write)
      aside->expect_delete(std::string(key));
  }
  if (command.kind == Kind::flushed && may_write) relay_.expect_flush();
  const bool is_plain = !asides.empty() && (command.kind == Kind::scattered || as_plain_set(words));
  const bool is_a_set = is_plain || is_word(words[0], "set") || is_word(words[0], "setnx");
  ++writes_on_their_way_;
  return [this, &command, stripes = std::move(stripes), asides = std::move(asides), is_plain,
          is_a_set, client = client_->id](std::string_view reply) {
    --writes_on_their_way_;

    if (command.kind == Kind::flushed) relay_.copies.end_all();
    if (command.is_a_script()) scripted_ = relay_.copies.now();
    for (const relay::Copies::Stripe stripe : stripes) relay_.copies.end(stripe);
    if (relay::was_refused(reply)) return;
    for (const auto& [aside, keys] : asides) {
      if (command.kind == Kind::deleted) aside->note_deletes(keys);
      if (!is_a_set) continue;
      for (const std::string& key : keys) aside->note_set(key, client, is_plain);
    }
  };
}

bool Passage::pass_set(Place place, Words words, relay::Aside& aside) {
  const std::optional<PlainSet> set = as_plain_set(words);
  if (!set) return false;
  std::string key(words[1]);
  const bool is_late = aside.is_overtaken(key);
  std::string request = is_late ? relay::encode({"DEL", key})
                        : set->ttl
                            ? relay::encode({"SET", key, set->value, "PX",
                                             std::to_string(aside.with_jitter(*set->ttl).count())})
                            : relay::encode(words);
  ++writes_on_their_way_;
  channel_->ask(relay_.site.slot_of(words[1]), std::move(request),
                [self = shared_from_this(), place, &aside, key = std::move(key), is_late,
                 client = client_->id](std::string_view reply) {
                  --self->writes_on_their_way_;
                  self->relay_.copies.end(self->relay_.copies.stripe_of(key));
                  if (!relay::was_refused(reply)) aside.note_set(key, client, !is_late);
                  self->fill(place, is_late && !resp::is_error(reply) ? "+OK\r\n" : reply);
                });
  return true;
}

}  // namespace levee::server
