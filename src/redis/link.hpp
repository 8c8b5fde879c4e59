#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "guard/breaker.hpp"
#include "redis/call.hpp"
#include "redis/greeting.hpp"
#include "redis/loop.hpp"
#include "redis/settings.hpp"
#include "redis/stream.hpp"
#include "resp/reply_parser.hpp"

namespace levee::redis {

/// The way to one server: its pipeline, its breaker, and a connection that is made again whenever
/// it is lost. Connecting is the breaker's probe. Everything here needs the loop's lock.
class Link final : public std::enable_shared_from_this<Link>, private Listener {
 public:
  /// Takes back every call that the link was given.
  class Owner {
   public:
    virtual void on_answer(Link& link, Call call, resp::Reply reply) = 0;
    /// The connection failed before the call was written.
    virtual void on_unsent(Link& link, Call call) = 0;

   protected:
    ~Owner() = default;
  };

  /// What a client's links have in common.
  struct Context {
    const Settings& settings;
    Loop& loop;
    asio::ssl::context* tls;
    Owner& owner;
  };

  Link(const Context& context, Endpoint endpoint, Role role);

  /// The only call that a caller's thread may make which changes anything.
  void submit(Call call);

  /// Times out and reconnects, and returns when to do so next. This process is not held against the
  /// server for the `delay` with which it makes the call.
  Time tick(Time now, Time::duration delay);
  /// Gives up the connection, with the calls that were sent on it.
  void drop(const std::string& why);
  /// Fails every call, for good.
  void close();

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }
  [[nodiscard]] Role role() const { return role_; }
  [[nodiscard]] bool is_ready() const { return stage_ == Stage::ready; }
  [[nodiscard]] bool is_idle() const { return waiting_.empty() && sent_.empty(); }
  /// Why calls fail at once, or nothing.
  [[nodiscard]] std::string trouble() const;

 private:
  enum class Stage : std::uint8_t { down, opening, greeting, ready, closed };

  void on_progress() override;
  void on_open() override;
  void on_bytes(resp::Buffer& input) override;
  void on_read(resp::Buffer& input) override;
  void on_written() override;
  void on_failure(const std::string& why) override { drop(why); }

  void connect_if_due(Time now);
  void disconnect();
  void on_greeted(const resp::Reply& reply);
  void on_reply(resp::Reply reply);

  void encode(const Words& words);
  void encode_waiting();
  void flush();

  void note_failure(const std::string& why);
  void fail(std::vector<Call> calls, const std::string& error);
  [[nodiscard]] std::string complaint(const char* code, const std::string& why) const;
  [[nodiscard]] Time silence_limit() const;

  Context context_;
  Endpoint endpoint_;
  Role role_;
  guard::Breaker breaker_;
  std::size_t attempts_ = 0;
  CallQueue waiting_;
  bool is_flush_posted_ = false;

  // Of the connection.
  Stage stage_ = Stage::down;
  std::shared_ptr<Stream> stream_;
  std::deque<Words> unanswered_greeting_;
  resp::ReplyParser parser_;
  std::vector<resp::Reply> replies_;
  CallQueue sent_;
  resp::Buffer output_;
  bool is_writing_ = false;
  /// The server has nothing to answer until this write is over.
  bool is_writing_oldest_ = false;
  std::set<std::string> known_scripts_;
  /// Since when the server has owed an answer and shown no sign of life.
  Time silent_since_;
};

}  // namespace levee::redis
