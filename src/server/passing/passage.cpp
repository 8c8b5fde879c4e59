#include "server/passing/passage.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "server/cache_commands.hpp"
#include "server/client_commands.hpp"
#include "server/passing/cluster_commands.hpp"

namespace levee::server {
namespace {

constexpr const char* mixed_transaction =
    "ERR a transaction cannot mix commands for Redis with those that Levee answers, such as "
    "SELECT, INFO and reads of its caches";

}  // namespace

Passage::Passage(Context& context, Client& client, Replies& replies, relay::Network& network)
    : context_(context),
      relay_(*context.relay),
      client_(&client),
      replies_(&replies),
      channel_(std::make_shared<relay::Channel>(network)),
      subscriptions_(relay_.site) {}

void Passage::close() {
  client_ = nullptr;
  replies_ = nullptr;
  subscriptions_.close();
  channel_->close();
  if (pinned_) std::exchange(pinned_, nullptr)->close("is no longer in use");
}

void Passage::reset() {
  subscriptions_.close();
  is_watching_ = false;
  // Its last commands may still be on their way.
  if (pinned_)
    channel_->ask_pinned(
        pinned_, relay::encode({client_->is_in_redis_transaction() ? "DISCARD" : "UNWATCH"}),
        nullptr);
  pinned_.reset();
  for (const auto& end_write : std::exchange(queued_writes_, {})) end_write(discarded);
  queued_bytes_ = 0;
  is_logged_in_ = false;
}

relay::Identity& Passage::identity() const {
  client_->identity.protocol = client_->protocol;
  return client_->identity;
}

bool Passage::is_a_stranger() const {
  return !context_.needs_login() && !is_logged_in_ &&
         !relay_.site.client().settings().credentials.password.empty();
}

bool Passage::run(const Call& call, const Command* local) {
  const Words words = call.arguments;
  if (is_word(words[0], "reset") && words.size() == 1) reset();
  if (is_word(words[0], "reset") || is_word(words[0], "quit")) return false;
  if (takes_everything()) {
    start(&Passage::subscribe, words, true);
    return true;
  }
  const relay::Command* const command = relay::find_command(words);
  return command != nullptr ? run_passed(call, *command, local) : run_unpassed(call, local);
}

bool Passage::run_unpassed(const Call& call, const Command* local) {
  const Words words = call.arguments;
  const auto is = [&](std::string_view name) { return is_word(words[0], name); };
  // These show the names of Redis' keys, let them go stale, or delete them.
  const bool clears_aside =
      is("levee.clear") && words.size() > 1 && relay_.aside_named(words[1]) != nullptr;
  if ((is("levee.hotkeys") || clears_aside) && is_a_stranger()) {
    refuse(call, "NOAUTH Authentication required: send AUTH, with credentials that Redis accepts");
    return true;
  }
  if (client_->is_in_redis_transaction()) {
    if ((is("exec") || is("discard")) && words.size() == 1) {
      start(&Passage::end_transaction, words, false);
    } else if (is("multi") || is("ping") || is("echo")) {
      start(&Passage::queue, words, false);
    } else if (local != nullptr) {
      refuse(call, mixed_transaction);
    } else {
      return false;
    }
    return true;
  }
  if (client_->transaction) {
    // What is queued here goes to Redis if the transaction does.
    if (local != nullptr && !local->is_never_queued && !is("ping") && !is("echo"))
      client_->transaction->is_levees = true;
    return false;
  }
  if (is("multi") && words.size() == 1 && is_watching_) {
    client_->transaction.emplace().is_in_redis = true;
    start(&Passage::queue, words, relay_.site.is_cluster());
    return true;
  }
  return run_login(call) || (relay_.site.is_cluster() && run_cluster_command(call));
}

bool Passage::run_passed(const Call& call, const relay::Command& command, const Command* local) {
  const Words words = call.arguments;
  std::optional<Transaction>& transaction = client_->transaction;
  keys_.clear();
  relay::find_keys(command, words, keys_);
  std::string scratch;
  const auto is_cached = [&](std::string_view key) {
    return context_.keyspace.route(key, scratch, nullptr).cache != nullptr;
  };

  if (const auto cached = std::ranges::find_if(keys_, is_cached); cached != keys_.end()) {
    const bool is_levees = local != nullptr && local->kind != Command::Kind::plain &&
                           std::ranges::all_of(keys_, is_cached);
    if (is_levees && !client_->is_in_redis_transaction()) {
      if (transaction) transaction->is_levees = true;
      return false;
    }
    refuse(call, is_levees ? mixed_transaction
                 : command.writes() && command.kind != Kind::deleted
                     ? unwritable(context_.keyspace, *cached)
                     : fmt::format("ERR '{}' is a key of one of Levee's caches, so it goes only "
                                   "with other such keys, in GET, MGET, EXISTS, TTL or DEL",
                                   excerpt(*cached)));
  } else if (const std::string why = objection(words, command); !why.empty()) {
    refuse(call, why);
  } else if (transaction && !transaction->is_in_redis && keys_.empty() &&
             relay_.site.is_cluster()) {
    queue_command(call);  // until a key says which shard it is for
  } else if (transaction) {
    // An earlier command that a Cluster redirects must not land inside it.
    const bool needs_idle =
        !transaction->is_in_redis && (!channel_->is_dedicated() || relay_.site.is_cluster());

    start(transaction->is_in_redis ? &Passage::queue : &Passage::begin_transaction, words,
          needs_idle);
  } else if (command.is_about_channels()) {
    start(&Passage::subscribe, words, true);
  } else if (command.kind == Kind::watch || command.kind == Kind::unwatch) {
    start(&Passage::watch, words, !is_watching_);
  } else if (relay::may_block(command, words)) {
    start(&Passage::pass_blocking, words, true);
  } else if (command.kind == Kind::gathered || is_word(words[0], "exists")) {
    start(&Passage::pass_many_reads, words, false);
  } else if (command.kind == Kind::killing) {
    start(&Passage::pass, words, true);
  } else {
    start(command.kind == Kind::copied && keys_.size() == 1 ? &Passage::pass_read : &Passage::pass,
          words, false);
  }
  return true;
}

std::string Passage::objection(Words words, const relay::Command& command) const {
  const relay::Site& site = relay_.site;
  const auto may_reach_own = [&](std::string_view pattern) {
    const std::size_t star = pattern.find('*');
    return star != std::string_view::npos &&
           (site.is_own(pattern) || site.own_prefix().starts_with(pattern.substr(0, star)));
  };
  if (std::ranges::any_of(keys_, [&](std::string_view key) { return site.is_own(key); }) ||
      std::ranges::any_of(relay::sort_patterns(words), may_reach_own))
    return fmt::format("NOPERM keys that start with '{}' are Levee's own", site.own_prefix());
  if (site.is_cluster() && (is_word(words[0], "ssubscribe") || is_word(words[0], "sunsubscribe")))
    return "ERR Levee does not pass on subscriptions to a Cluster's shard channels; use SUBSCRIBE";
  if (!client_->transaction) return "";
  if (client_->transaction->is_levees) return mixed_transaction;
  if (queued_bytes_ > limits::transaction_bytes)
    return fmt::format("ERR a transaction may write at most {} bytes of keys",
                       limits::transaction_bytes);
  if (pinned_ && !keys_.empty() && site.slot_of(keys_.front()) != pinned_slot_)
    return "CROSSSLOT Keys in request don't hash to the same slot";
  const bool shows_keys =
      command.kind == Kind::listed || command.kind == Kind::scanned || command.kind == Kind::random;
  if (command.is_about_channels() || shows_keys ||
      (command.is_about_all_keys() && site.is_cluster()))
    return fmt::format("ERR Levee does not pass on '{}' inside a transaction", excerpt(words[0]));
  return "";
}

void Passage::refuse(const Call& call, std::string_view error) {
  if (client_->transaction) client_->transaction->has_failed = true;
  call.reply().error(error);
}

void Passage::start(Step step, Words words, bool needs_idle) {
  const Place place = replies_->reserve();
  const bool waits = !channel_->is_idle() && (needs_idle || !channel_->is_prepared_for(identity()));
  std::size_t bytes = std::max(reply_bytes_, limits::passing_bytes / limits::passing_commands);
  for (const std::string_view word : words) bytes += word.size();
  bytes_on_their_way_ = bytes + (channel_->is_idle() ? 0 : bytes_on_their_way_);
  if (waits || needs_idle || bytes_on_their_way_ > limits::passing_bytes) replies_->hold_commands();
  if (bytes_on_their_way_ > limits::passing_bytes) bytes_on_their_way_ = 0;
  if (!waits) {
    channel_->prepare(identity());
    return (this->*step)(place, words);
  }
  resume_when_idle(step, place, words);
}

void Passage::resume_when_idle(Step step, Place place, Words words) {
  channel_->when_idle(
      [this, step, place, kept = std::vector<std::string>(words.begin(), words.end())] {
        const std::vector<std::string_view> views(kept.begin(), kept.end());
        keys_.clear();
        if (const relay::Command* const command = relay::find_command(views))
          relay::find_keys(*command, views, keys_);
        channel_->prepare(identity());
        (this->*step)(place, views);
        if (replies_ != nullptr) wake();
      });
}

void Passage::fill(Place place, std::string_view reply) {
  if (replies_ == nullptr) return;
  reply_bytes_ = std::max(reply.size(), reply_bytes_ / 8 * 7);
  replies_->fill(place, reply);
  wake();
}

void Passage::wake() {
  if (!std::exchange(is_woken_, true)) replies_->post([this] { is_woken_ = false; });
}

relay::OnReply Passage::filling(Place place) {
  return [self = shared_from_this(), place](std::string_view reply) { self->fill(place, reply); };
}

}  // namespace levee::server
