#include <map>
#include <tuple>
#include <utility>

#include "engine/hot/detector.hpp"
#include "server/passing/passage.hpp"
#include "server/passing/spreading.hpp"
#include "text/numbers.hpp"

namespace levee::server {
namespace {

/// How long a write that Levee does not see may take to show in a hot key.
constexpr Duration hot_copy_life(1000);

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

/// Whether a key that is not there would give it.
bool is_empty(std::string_view reply) {
  return resp::is_null(reply) || reply == "*0\r\n" || reply == "%0\r\n" || reply == ":0\r\n";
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
    for (const std::string_view key : keys_)
      context_.keyspace.engine().detector().census().note(key, 0);
  }
  if (command.kind == Kind::gathered) return send(command, words, noting_misses(filling(place)));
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

relay::OnReply Passage::noting_misses(relay::OnReply on_reply) {
  std::vector<std::tuple<std::size_t, relay::Aside*, std::string>> asides;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    if (relay::Aside* const aside = relay_.aside_for(identity(), keys_[i]))
      asides.emplace_back(i, aside, keys_[i]);
  }
  if (asides.empty()) return on_reply;
  return [asides = std::move(asides), client = client_->id,
          on_reply = std::move(on_reply)](std::string_view reply) {
    const std::vector<std::string_view> values = resp::elements_of(reply);
    for (const auto& [i, aside, key] : asides) {
      if (i < values.size() && resp::is_null(values[i])) aside->miss_or_wait(key, client, nullptr);
    }
    on_reply(reply);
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

void Passage::pass_read(Place place, Words words) {
  engine::Detector& detector = context_.keyspace.engine().detector();
  const std::string_view key = words[1];
  const bool is_a_get = words.size() == 2 && is_word(words[0], "get");
  // A copy goes by its request, so this must be spelled as `read_aside` does.
  std::string request = is_a_get ? relay::encode({"GET", key}) : relay::encode(words);
  relay::Aside* const aside = relay_.aside_for(identity(), key);
  // Locks and counters must not go stale, and a client must read its own writes.
  const bool may_copy =
      !is_watching_ && writes_on_their_way_ == 0 && (aside != nullptr || detector.is_hot(key));
  if (may_copy) {
    if (const auto copy =
            relay_.copies.find(relay::Copies::name_of(identity(), request), scripted_)) {
      detector.census().note(key, copy->reply.size());
      return replies_->fill(place, copy->reply);
    }
  }
  if (aside != nullptr && !is_watching_ && is_a_get)
    return read_aside(place, std::string(key), *aside, true);

  relay::OnReply on_reply = [self = shared_from_this(), place, &detector,
                             text = std::string(key)](std::string_view reply) {
    detector.census().note(text, reply.size());
    self->fill(place, reply);
  };
  if (may_copy && (aside != nullptr || detector.census().has_rule_for(key)))
    return read_and_copy(std::move(request), key,
                         aside != nullptr ? aside->copy_life() : hot_copy_life,
                         std::move(on_reply));
  channel_->ask(relay_.site.slot_of(key), std::move(request), std::move(on_reply));
}

void Passage::read_aside(Place place, std::string key, relay::Aside& aside, bool may_wait) {
  const std::string text = key;
  read_and_copy(relay::encode({"GET", text}), text, aside.copy_life(),
                [self = shared_from_this(), place, &aside, key = std::move(key), may_wait,
                 asked_as = identity()](std::string_view reply) {
                  if (self->replies_ == nullptr) return;
                  if (may_wait)
                    self->context_.keyspace.engine().detector().census().note(key, reply.size());
                  // The task runs only if the connection, and so its passage, is still there.
                  const auto look_again = [post = self->replies_->poster(), passage = self.get(),
                                           place, &aside, key, asked_as,
                                           miss = std::string(reply.substr(0, 8))] {
                    post([=, &aside] {
                      if (passage->channel_->identity() == asked_as && !passage->pinned_ &&
                          !passage->channel_->is_blocked)
                        return passage->read_aside(place, key, aside, false);
                      aside.miss_or_wait(key, passage->client_->id, nullptr);
                      passage->fill(place, miss);
                    });
                  };
                  if (resp::is_null(reply) &&
                      aside.miss_or_wait(key, self->client_->id,
                                         may_wait ? std::function<void()>(look_again) : nullptr))
                    return;
                  self->fill(place, reply);
                });
}

void Passage::read_and_copy(std::string request, std::string_view key, Duration life,
                            relay::OnReply on_reply) {
  struct Reading {
    relay::Copies::Ticket ticket;
    std::string reply{};
  };
  const auto reading = std::make_shared<Reading>(
      Reading{relay_.copies.begin(relay::Copies::name_of(channel_->identity(), request), key)});
  const bool keeps_absence = relay_.aside_for(channel_->identity(), key) == nullptr;
  const std::size_t slot = relay_.site.slot_of(key);
  channel_->ask(slot, std::move(request),
                [reading, on_reply = std::move(on_reply)](std::string_view reply) {
                  if (!resp::is_error(reply) && reply.size() <= limits::copied_bytes)
                    reading->reply = reply;
                  on_reply(reply);
                });
  channel_->ask(slot, relay::encode({"PTTL", key}),
                [reading, &copies = relay_.copies, life, keeps_absence](std::string_view reply) {
                  constexpr std::int64_t no_key = -2;
                  const std::optional<std::int64_t> left = resp::integer_of(reply);
                  if (!left || reading->reply.empty()) return;
                  // The key may have come or gone between the two commands.
                  const bool is_absent = is_empty(reading->reply);
                  if (is_absent ? !keeps_absence : left == no_key) return;
                  copies.keep(reading->ticket, reading->reply,
                              *left < 0 ? life : std::min(life, Duration(*left)));
                });
}

}  // namespace levee::server
