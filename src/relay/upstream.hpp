#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "redis/listener.hpp"
#include "redis/settings.hpp"
#include "relay/identity.hpp"
#include "resp/frames.hpp"

namespace levee::redis {
class Loop;
class Stream;
}  // namespace levee::redis

namespace levee::relay {

/// Is given a whole reply, which lasts for the call.
using OnReply = std::function<void(std::string_view reply)>;

/// Stands between a reply and its `OnReply`, which spares wrapping each of those in another.
class Asker {
 public:
  virtual void finish(const OnReply& on_reply, std::string_view reply) = 0;

 protected:
  ~Asker() = default;
};

/// One connection to one Redis under one identity, for its loop's thread. It is never made again,
/// so nothing is sent twice. Each request is answered once and in order, if need be with an error.
class Upstream final : public std::enable_shared_from_this<Upstream>, private redis::Listener {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Upstream(redis::Loop& loop, redis::Endpoint endpoint, const Identity& identity);
  ~Upstream();

  /// `stream` is to report to `listener()`.
  void open(std::shared_ptr<redis::Stream> stream);
  [[nodiscard]] redis::Listener& listener() { return *this; }

  /// Requests that come in one round of the loop leave in one write. `on_reply` may be null.
  void send(std::string_view request, OnReply on_reply, std::shared_ptr<Asker> asker = nullptr);
  /// For one that gets no reply of its own.
  void send_unanswered(std::string_view request);
  /// `why` follows the server's name in a sentence.
  void close(const std::string& why);
  /// Closes it, with that error as the reply to everything.
  void refuse_all(std::string reply);
  /// Closes it if it has not opened within `to_open`, or has owed a reply for too long.
  void check(Time now, Duration to_open);

  [[nodiscard]] const redis::Endpoint& endpoint() const { return endpoint_; }
  [[nodiscard]] bool is_closed() const { return !refusal_.empty(); }
  [[nodiscard]] bool is_idle() const { return awaited_.empty(); }
  [[nodiscard]] Time last_used() const { return silent_since_; }

  /// If set, it is given everything in place of the requests' own, and at the end an error.
  OnReply on_anything;
  /// Whether its last request may wait in Redis for as long as it likes.
  bool is_blocked = false;

 private:
  struct Awaited {
    void answer(std::string_view reply) const;

    OnReply on_reply;
    std::shared_ptr<Asker> asker;
  };

  void on_progress() override;
  void on_open() override;
  void on_read(resp::Buffer& input) override;
  void on_written() override;
  void on_failure(const std::string& why) override { close(why); }

  void take(std::string_view reply);
  void flush();

  redis::Loop& loop_;
  redis::Endpoint endpoint_;
  std::shared_ptr<redis::Stream> stream_;
  /// Requests wait for its replies, or they could run as another user or in another database.
  resp::Buffer greeting_;
  std::deque<bool> greeting_may_fail_;
  bool is_open_ = false;
  bool is_writing_ = false;
  bool is_flush_posted_ = false;
  bool has_sent_ = false;
  resp::Buffer output_;
  resp::Framer framer_;
  std::deque<Awaited> awaited_;
  /// It lives until it has answered, whoever else lets go of it.
  std::shared_ptr<Upstream> while_awaited_;
  Time silent_since_ = std::chrono::steady_clock::now();
  /// Once it is closed, the reply to everything.
  std::string refusal_;
};

std::string error_frame(std::string_view text);

/// Whether it is an error other than that Redis gave no answer.
inline bool was_refused(std::string_view reply) {
  return resp::is_error(reply) && !reply.starts_with("-UNAVAILABLE");
}

}  // namespace levee::relay
