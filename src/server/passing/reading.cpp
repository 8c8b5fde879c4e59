#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "engine/hot/detector.hpp"
#include "relay/copying.hpp"
#include "server/passing/passage.hpp"

namespace levee::server {
namespace {

/// How long a write that Levee does not see may take to show in a hot key.
constexpr Duration hot_copy_life(1000);

bool is_worth_keeping(std::string_view reply) {
  return !resp::is_error(reply) && reply.size() <= limits::copied_bytes;
}

}  // namespace

engine::Census& Passage::census() const { return context_.keyspace.engine().detector().census(); }

// Locks and counters must not go stale, and a client must read its own writes.
bool Passage::may_use_copy(std::string_view key) const {
  return !is_watching_ && writes_on_their_way_ == 0 &&
         (relay_.aside_for(identity(), key) != nullptr ||
          context_.keyspace.engine().detector().is_hot(key));
}

bool Passage::may_make_copy(std::string_view key) const {
  return relay_.aside_for(identity(), key) != nullptr || census().has_rule_for(key);
}

Handle<relay::Copies::Copy> Passage::find_copy(std::string_view request) const {
  return relay_.copies.find(relay::Copies::name_of(identity(), request), scripted_);
}

void Passage::pass_read(Place place, Words words) {
  const std::string_view key = words[1];
  const bool is_a_get = words.size() == 2 && is_word(words[0], "get");
  // A copy goes by its request, so this must be spelled as `read_aside` does.
  std::string request = is_a_get ? relay::encode({"GET", key}) : relay::encode(words);
  const bool may_copy = may_use_copy(key);
  if (may_copy) {
    if (const auto copy = find_copy(request)) {
      census().note(key, copy->reply.size());
      return replies_->fill(place, copy->reply);
    }
  }
  relay::Aside* const aside = relay_.aside_for(identity(), key);
  if (aside != nullptr && !is_watching_ && is_a_get)
    return read_aside(place, std::string(key), *aside, true);

  relay::OnReply on_reply = [self = shared_from_this(), place,
                             text = std::string(key)](std::string_view reply) {
    self->census().note(text, reply.size());
    self->fill(place, reply);
  };
  if (may_copy && may_make_copy(key))
    return read_and_copy(std::move(request), key, std::move(on_reply));
  channel_->ask(relay_.site.slot_of(key), std::move(request), std::move(on_reply));
}

// Each key has a copy of its own, so any set of them can be answered. Those are not GET's, which
// fails for a key of another type, and which an ACL may allow by itself.
void Passage::pass_many_reads(Place place, Words words) {
  // Each costs Redis a PTTL, which is wasted if the same keys are not read again.
  constexpr std::size_t most_copied_at_once = 16;
  const relay::Command& command = *relay::find_command(words);
  const bool is_an_mget = command.kind == Kind::gathered;
  const auto request_for = [&](std::string_view key) {
    return relay::encode({is_an_mget ? "MGET" : "EXISTS", key});
  };
  relay::OnReply on_reply = is_an_mget ? noting_misses(filling(place)) : filling(place);
  for (const std::string_view key : keys_) census().note(key, 0);
  if (keys_.empty() || !std::ranges::all_of(keys_, [&](auto key) { return may_use_copy(key); }))
    return send(command, words, std::move(on_reply));

  std::string values = fmt::format("*{}\r\n", keys_.size());
  std::size_t existing = 0;
  std::size_t found = 0;
  std::vector<std::size_t> lacking;
  for (std::size_t i = 0; i < keys_.size() && lacking.size() < most_copied_at_once &&
                          values.size() <= limits::passing_bytes;
       ++i) {
    if (const auto copy = find_copy(request_for(keys_[i]))) {
      ++found;
      is_an_mget ? void(values += copy->reply) : void(existing += copy->reply == ":1\r\n" ? 1 : 0);
    } else {
      lacking.push_back(i);
    }
  }
  if (found == keys_.size())
    return replies_->fill(place, is_an_mget ? values : fmt::format(":{}\r\n", existing));

  relay_.copies.pass_over(found);
  if (!std::ranges::all_of(lacking, [&](std::size_t i) { return may_make_copy(keys_[i]); }))
    lacking.clear();
  std::vector<std::pair<std::size_t, std::shared_ptr<relay::Copying>>> copyings;
  copyings.reserve(lacking.size());
  for (const std::size_t i : lacking)
    copyings.emplace_back(i, begin_copy(request_for(keys_[i]), keys_[i]));
  send(command, words,
       [copyings, is_an_mget, on_reply = std::move(on_reply)](std::string_view reply) {
         const std::vector<std::string_view> parts = resp::elements_of(reply);
         for (const auto& [i, copying] : copyings) {
           if (!is_an_mget && !resp::is_error(reply)) copying->take_existence();
           if (i < parts.size() && is_worth_keeping(parts[i])) copying->take_reply(parts[i]);
         }
         on_reply(reply);
       });
  for (const auto& [i, copying] : copyings) ask_for_ttl(keys_[i], copying);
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

void Passage::read_aside(Place place, std::string key, relay::Aside& aside, bool may_wait) {
  const std::string text = key;
  read_and_copy(relay::encode({"GET", text}), text,
                [self = shared_from_this(), place, &aside, key = std::move(key), may_wait,
                 asked_as = identity()](std::string_view reply) {
                  if (self->replies_ == nullptr) return;
                  if (may_wait) self->census().note(key, reply.size());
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

void Passage::read_and_copy(std::string request, std::string_view key, relay::OnReply on_reply) {
  const std::shared_ptr<relay::Copying> copying = begin_copy(request, key);
  channel_->ask(relay_.site.slot_of(key), std::move(request),
                [copying, on_reply = std::move(on_reply)](std::string_view reply) {
                  if (is_worth_keeping(reply)) copying->take_reply(reply);
                  on_reply(reply);
                });
  ask_for_ttl(key, copying);
}

std::shared_ptr<relay::Copying> Passage::begin_copy(std::string_view request,
                                                    std::string_view key) const {
  const relay::Identity& reader = channel_->identity();
  const relay::Aside* const aside = relay_.aside_for(reader, key);
  return std::make_shared<relay::Copying>(
      relay_.copies, relay_.copies.begin(relay::Copies::name_of(reader, request), key),
      aside != nullptr ? aside->copy_life() : hot_copy_life, aside == nullptr);
}

void Passage::ask_for_ttl(std::string_view key, const std::shared_ptr<relay::Copying>& copying) {
  channel_->ask(relay_.site.slot_of(key), relay::encode({"PTTL", key}),
                [copying](std::string_view reply) { copying->take_ttl(reply); });
}

}  // namespace levee::server
