#include <algorithm>
#include <utility>

#include "server/client_commands.hpp"
#include "server/passing/passage.hpp"

namespace levee::server {
namespace {

/// Of an AUTH or a HELLO: its password, after its user if it names one.
relay::Words credentials_in(relay::Words words) {
  if (is_word(words[0], "auth")) return words.size() <= 3 ? words.subspan(1) : relay::Words();
  if (!is_word(words[0], "hello")) return {};
  for (std::size_t i = 2; i + 2 < words.size(); i += 2) {
    if (is_word(words[i], "auth")) return words.subspan(i + 1, 2);
  }
  return {};
}

}  // namespace

bool Passage::run_login(const Call& call) {
  const Words words = call.arguments;
  const Words credentials = credentials_in(words);
  const bool selects = is_word(words[0], "select") && words.size() == 2;
  const bool changes_protocol = is_word(words[0], "hello") && words.size() > 1 &&
                                words[1] != std::to_string(static_cast<int>(client_->protocol));
  const bool changes_greeting = changes_protocol || !credentials.empty();
  // What is on its connections would not come along.
  if (subscriptions_.is_active() && changes_greeting) {
    call.reply().error("ERR Levee cannot change the protocol or the user of a subscriber");
  } else if (is_watching_ && (changes_greeting || (selects && words[1] != identity().database))) {
    call.reply().error(
        "ERR Levee cannot change the protocol, the user or the database after WATCH");
  } else if (selects) {
    start(&Passage::select, words, true);
  } else if (!credentials.empty() &&
             !is_servers_login(context_, credentials.size() == 2 ? credentials[0] : "default",
                               credentials.back())) {
    start(&Passage::log_in, words, true);
  } else {
    return false;
  }
  return true;
}

void Passage::log_in(Place place, Words words) {
  const Words credentials = credentials_in(words);
  const auto clipped = [](std::string_view text) {
    return std::string(text.substr(0, limits::request_before_auth.max_argument_bytes));
  };
  relay::Identity wanted = identity();
  wanted.user = credentials.size() == 2 ? clipped(credentials[0]) : "";
  wanted.password = clipped(credentials.back());
  wanted.may_be_refused = false;

  std::vector<std::string_view> auth{"AUTH"};
  auth.insert(auth.end(), credentials.begin(), credentials.end());
  std::vector<std::string> hello;
  for (const std::string_view& word : is_word(words[0], "hello") ? words : Words()) {
    if (&word < credentials.data() - 1 || &word > &credentials.back()) hello.emplace_back(word);
  }
  channel_->prepare(wanted);
  channel_->ask(channel_->any_slot(), relay::encode(auth),
                [self = shared_from_this(), place, wanted, hello](std::string_view reply) {
                  if (self->client_ == nullptr) return;
                  // The caches serve while Redis is down, which checks the credentials once it is
                  // back.
                  if (relay::was_refused(reply)) return self->fill(place, reply);
                  self->client_->identity = wanted;
                  self->is_logged_in_ = !resp::is_error(reply);
                  if (hello.empty()) return self->fill(place, "+OK\r\n");
                  const std::vector<std::string_view> rest(hello.begin(), hello.end());
                  resp::Buffer greeting;
                  run_hello({self->context_, *self->client_, rest, greeting, *self->replies_});
                  self->fill(place, greeting.view());
                });
}

void Passage::select(Place place, Words words) {
  if (words[1] == identity().database) return fill(place, "+OK\r\n");
  relay::Identity wanted = identity();
  wanted.database = excerpt(words[1]);
  channel_->prepare(wanted);
  channel_->ask(channel_->any_slot(), relay::encode({"SELECT", wanted.database}),
                [self = shared_from_this(), place, wanted](std::string_view reply) {
                  const bool is_taken = !relay::was_refused(reply);
                  if (self->client_ != nullptr && is_taken) self->client_->identity = wanted;
                  self->fill(place, is_taken ? "+OK\r\n" : reply);
                });
}

void Passage::pin() {
  channel_->dedicate();
  pinned_slot_ = keys_.empty() ? channel_->any_slot() : relay_.site.slot_of(keys_.front());
  pinned_ = channel_->upstream_for(pinned_slot_);
}

void Passage::watch(Place place, Words words) {
  if (keys_.empty() && !pinned_)
    return channel_->ask(channel_->any_slot(), relay::encode(words), filling(place));
  if (!pinned_) pin();
  const auto upstream = pinned_;
  const bool is_first = !is_watching_;
  is_watching_ = !is_word(words[0], "unwatch") || words.size() > 1;
  if (!is_watching_) pinned_.reset();
  channel_->ask_pinned(upstream, relay::encode(words),
                       [self = shared_from_this(), place, is_first](std::string_view reply) {
                         // A client whose WATCH failed has no reason to send UNWATCH.
                         if (is_first && resp::is_error(reply) && self->client_ != nullptr &&
                             !self->client_->transaction) {
                           self->is_watching_ = false;
                           self->pinned_.reset();
                         }
                         self->fill(place, reply);
                       });
}

// Levee answers MULTI itself, and Redis hears of it with the first command that is its own.
void Passage::begin_transaction(Place place, Words words) {
  Transaction& transaction = *client_->transaction;
  transaction.is_in_redis = true;
  pin();
  const bool is_trusted = takes_multi_.lock() == pinned_;
  takes_multi_ = pinned_;
  channel_->ask_pinned(pinned_, relay::encode({"MULTI"}),
                       [upstream = takes_multi_](std::string_view reply) {
                         if (const auto refused = upstream.lock(); refused && resp::is_error(reply))
                           refused->refuse_all(std::string(reply));
                       });
  resp::Framer framer;
  for (resp::Buffer& earlier = transaction.requests; !earlier.empty();) {
    const std::size_t length = framer.next(earlier.view());
    channel_->ask_pinned(pinned_, earlier.view().substr(0, length), nullptr);
    earlier.consume(length);
  }
  if (is_trusted || channel_->is_idle()) return queue(place, words);
  // Should an ACL refuse MULTI, what follows would run at once.
  replies_->hold_commands();
  resume_when_idle(&Passage::queue, place, words);
}

void Passage::queue(Place place, Words words) {
  const relay::Command* const command = relay::find_command(words);
  if (command != nullptr && (command->writes() || command->kind == Kind::flushed)) {
    queued_writes_.push_back(begin_write(*command, words));
    for (const std::string_view key : keys_) queued_bytes_ += key.size() + sizeof(std::string);
    queued_bytes_ += sizeof(EndWrite);
  }
  channel_->ask_pinned(pinned_, relay::encode(words), filling(place));
}

void Passage::end_transaction(Place place, Words words) {
  const bool is_aborted =
      std::exchange(client_->transaction, std::nullopt)->has_failed && is_word(words[0], "exec");
  queued_bytes_ = 0;
  is_watching_ = false;
  channel_->ask_pinned(
      std::exchange(pinned_, nullptr),
      is_aborted ? relay::encode({"DISCARD"}) : relay::encode(words),
      [self = shared_from_this(), place, is_aborted,
       writes = std::exchange(queued_writes_, {})](std::string_view reply) {
        const bool has_not_run = reply == "+OK\r\n" || reply == "*-1\r\n" || resp::is_null(reply);
        for (const auto& end_write : writes) end_write(has_not_run ? discarded : reply);
        self->fill(place, is_aborted ? relay::error_frame(aborted_transaction) : reply);
      });
}

void Passage::subscribe(Place place, Words words) {
  // The client may have changed its protocol or its user since its last subscription.
  if (!subscriptions_.is_active()) {
    subscriptions_.close();
    const auto upstream = channel_->open_another();
    if (!upstream) return channel_->ask_pinned(nullptr, "", filling(place));
    subscriptions_.open(upstream, [this](std::optional<std::string_view> message) {
      // A client notices only from a closed connection that it must subscribe again.
      if (!message || replies_->bytes() > limits::unread_messages_bytes) {
        client_->is_closing = true;
        subscriptions_.close();
      } else {
        replies_->tail().append(*message);
      }
      wake();
    });
  }
  subscriptions_.send(words, filling(place));
}

}  // namespace levee::server
