#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "relay/channel.hpp"
#include "relay/commands.hpp"
#include "relay/relay.hpp"
#include "server/command.hpp"
#include "server/passing/subscriptions.hpp"

namespace levee::engine {
class Census;
}
namespace levee::relay {
class Copying;
}

namespace levee::server {

/// Passes one connection's commands to Redis. Replies on their way keep it alive, since a write
/// must end its copies even if its client has gone. Its members are spread over this folder by
/// their job.
class Passage : public std::enable_shared_from_this<Passage> {
 public:
  Passage(Context& context, Client& client, Replies& replies, relay::Network& network);

  /// False if the command is Levee's to run. `local` is null if Levee has none of that name.
  bool run(const Call& call, const Command* local);
  /// The connection has ended. Nothing of its session is touched afterwards.
  void close();

  /// Whether a command may be waiting in Redis for as long as it likes.
  [[nodiscard]] bool is_blocked() const { return channel_->is_blocked; }
  /// In RESP2, a subscriber can do little else.
  [[nodiscard]] bool takes_everything() const {
    return subscriptions_.is_active() && client_->protocol == resp::Protocol::resp2;
  }

 private:
  using Words = relay::Words;
  using Kind = relay::Command::Kind;
  /// Where a reply goes.
  using Place = ReadReply*;
  /// To be called with the reply to a write, or to its EXEC.
  using EndWrite = relay::OnReply;
  using Step = void (Passage::*)(Place, Words);

  static constexpr std::string_view discarded = "-EXECABORT\r\n";

  // passage.cpp decides what becomes of a command, and when.
  bool run_passed(const Call& call, const relay::Command& command, const Command* local);
  bool run_unpassed(const Call& call, const Command* local);
  /// Why its keys cannot be passed, or else nothing.
  [[nodiscard]] std::string objection(Words words, const relay::Command& command) const;
  /// Takes the step now, or if it `needs_idle` or the way has changed, once earlier commands are
  /// done.
  void start(Step step, Words words, bool needs_idle);
  void resume_when_idle(Step step, Place place, Words words);
  void refuse(const Call& call, std::string_view error);
  void fill(Place place, std::string_view reply);
  void wake();
  [[nodiscard]] relay::OnReply filling(Place place);
  [[nodiscard]] relay::Identity& identity() const;
  /// Whether Redis has a login, and the client has passed neither that nor Levee's.
  [[nodiscard]] bool is_a_stranger() const;
  void reset();

  // keyed.cpp has the commands about some keys.
  void pass(Place place, Words words);
  void pass_blocking(Place place, Words words);
  bool pass_set(Place place, Words words, relay::Aside& aside);
  /// Notes a write of `keys_`.
  EndWrite begin_write(const relay::Command& command, Words words);
  void send(const relay::Command& command, Words words, relay::OnReply on_reply);

  // reading.cpp has the reads that copies may answer.
  void pass_read(Place place, Words words);
  /// MGET and EXISTS.
  void pass_many_reads(Place place, Words words);
  void read_aside(Place place, std::string key, relay::Aside& aside, bool may_wait);
  [[nodiscard]] relay::OnReply noting_misses(relay::OnReply on_reply);
  [[nodiscard]] engine::Census& census() const;
  [[nodiscard]] bool may_use_copy(std::string_view key) const;
  [[nodiscard]] bool may_make_copy(std::string_view key) const;
  [[nodiscard]] Handle<relay::Copies::Copy> find_copy(std::string_view request) const;
  void read_and_copy(std::string request, std::string_view key, relay::OnReply on_reply);
  /// Before the read is sent.
  [[nodiscard]] std::shared_ptr<relay::Copying> begin_copy(std::string_view request,
                                                           std::string_view key) const;
  void ask_for_ttl(std::string_view key, const std::shared_ptr<relay::Copying>& copying);

  // connecting.cpp has those that change what the connection is.
  bool run_login(const Call& call);
  void log_in(Place place, Words words);
  void select(Place place, Words words);
  void pin();
  void watch(Place place, Words words);
  void begin_transaction(Place place, Words words);
  void queue(Place place, Words words);
  void end_transaction(Place place, Words words);
  void subscribe(Place place, Words words);

  Context& context_;
  relay::Relay& relay_;
  /// Null once it is closed.
  Client* client_;
  Replies* replies_;
  std::shared_ptr<relay::Channel> channel_;
  std::vector<std::string_view> keys_;
  bool is_woken_ = false;
  bool is_logged_in_ = false;
  /// What the next reply is reckoned to bring.
  std::size_t reply_bytes_ = 0;
  /// When its last script ended, which may have written any key.
  relay::Instant scripted_ = std::numeric_limits<relay::Instant>::min();

  std::size_t bytes_on_their_way_ = 0;
  std::size_t writes_on_their_way_ = 0;

  /// The connection that has its WATCH or its transaction.
  std::shared_ptr<relay::Upstream> pinned_;
  std::size_t pinned_slot_ = 0;
  /// The last one on which Redis has taken a MULTI.
  std::weak_ptr<relay::Upstream> takes_multi_;
  bool is_watching_ = false;
  std::vector<EndWrite> queued_writes_;
  std::size_t queued_bytes_ = 0;
  Subscriptions subscriptions_;
};

}  // namespace levee::server
