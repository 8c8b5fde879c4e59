#include "relay/upstream.hpp"

#include <utility>

#include <fmt/format.h>

#include "redis/stream.hpp"
#include "relay/commands.hpp"

namespace levee::relay {

std::string error_frame(std::string_view text) {
  resp::Buffer frame;
  resp::Writer(frame, resp::Protocol::resp2).error(text);
  return std::string(frame.view());
}

Upstream::Upstream(redis::Loop& loop, redis::Endpoint endpoint, const Identity& identity)
    : loop_(loop), endpoint_(std::move(endpoint)) {
  const auto greet = [&](std::initializer_list<std::string_view> words, bool may_fail) {
    greeting_.append(encode(words));
    greeting_may_fail_.push_back(may_fail);
  };
  if (identity.password && identity.user.empty())
    greet({"AUTH", *identity.password}, identity.may_be_refused);
  if (identity.password && !identity.user.empty())
    greet({"AUTH", identity.user, *identity.password}, identity.may_be_refused);
  if (identity.protocol == resp::Protocol::resp3) greet({"HELLO", "3"}, false);
  if (identity.database != "0") greet({"SELECT", identity.database}, false);
}

Upstream::~Upstream() {
  if (stream_) stream_->close();
}

void Upstream::open(std::shared_ptr<redis::Stream> stream) {
  stream_ = std::move(stream);
  stream_->open(0);
}

void Upstream::Awaited::answer(std::string_view reply) const {
  if (asker) return asker->finish(on_reply, reply);
  if (on_reply) on_reply(reply);
}

void Upstream::send(std::string_view request, OnReply on_reply, std::shared_ptr<Asker> asker) {
  Awaited awaited{std::move(on_reply), std::move(asker)};
  if (is_closed()) return awaited.answer(refusal_);
  if (awaited_.empty() && is_open_) silent_since_ = redis::time_now();
  if (!while_awaited_) while_awaited_ = shared_from_this();
  awaited_.push_back(std::move(awaited));
  send_unanswered(request);
}

void Upstream::send_unanswered(std::string_view request) {
  if (is_closed()) return;
  output_.append(request);
  if (std::exchange(is_flush_posted_, true)) return;
  loop_.post([self = shared_from_this()] {
    self->is_flush_posted_ = false;
    self->flush();
  });
}

void Upstream::flush() {
  if (is_closed() || !is_open_ || is_writing_ || !greeting_may_fail_.empty() || output_.empty())
    return;
  has_sent_ = true;
  if (stream_->is_plain()) output_.consume(stream_->write_now(output_.view()));
  output_.trim(std::size_t{1} << 20);
  if (output_.empty()) return;
  is_writing_ = true;
  stream_->write(output_);
}

void Upstream::on_progress() { silent_since_ = redis::time_now(); }

void Upstream::on_open() {
  is_open_ = true;
  is_writing_ = !greeting_.empty();
  is_writing_ ? stream_->write(greeting_) : flush();
}

void Upstream::on_written() {
  is_writing_ = false;
  flush();
}

void Upstream::on_read(resp::Buffer& input) {
  const auto alive = shared_from_this();
  silent_since_ = redis::time_now();
  while (!is_closed()) {
    const std::size_t length = framer_.next(input.view());
    if (length == resp::Framer::incomplete) break;
    if (length == resp::Framer::malformed) return close("sent what is no reply");
    const std::string_view reply = input.view().substr(0, length);
    input.consume(length);
    take(reply);
  }
}

void Upstream::take(std::string_view reply) {
  if (!greeting_may_fail_.empty()) {
    // Redis blames the greeting, which the client did not send.
    if (reply.starts_with("-NOAUTH")) reply = "-NOAUTH Authentication required.\r\n";
    if (resp::is_error(reply) && !greeting_may_fail_.front()) return refuse_all(std::string(reply));
    greeting_may_fail_.pop_front();
    return flush();
  }
  if (on_anything) return on_anything(reply);
  // Such as that it has too many clients.
  if (awaited_.empty())
    return resp::is_error(reply) ? refuse_all(std::string(reply))
                                 : close("sent a reply to nothing");
  const Awaited awaited = std::move(awaited_.front());
  awaited_.pop_front();
  if (awaited_.empty()) while_awaited_.reset();
  awaited.answer(reply);
}

void Upstream::check(Time now, Duration to_open) {
  // Redis runs one command at a time, so a long one holds up the others with or without Levee.
  constexpr Duration to_answer = std::chrono::seconds(30);
  const bool is_opening = !is_open_ || !greeting_may_fail_.empty();
  const Duration limit = is_opening ? to_open : to_answer;
  if ((is_opening || (!is_idle() && !is_blocked)) &&
      std::chrono::floor<Duration>(now - silent_since_) > limit)
    close(fmt::format("did not answer within {} ms", limit.count()));
}

void Upstream::close(const std::string& why) {
  refuse_all(
      error_frame(fmt::format("UNAVAILABLE Redis at {} {}; the command {}", endpoint_.to_string(),
                              why, has_sent_ ? "may or may not have run" : "was not sent")));
}

void Upstream::refuse_all(std::string reply) {
  if (is_closed()) return;
  const auto alive = shared_from_this();
  refusal_ = std::move(reply);
  std::exchange(stream_, nullptr)->close();
  while_awaited_.reset();
  for (const Awaited& awaited : std::exchange(awaited_, {})) awaited.answer(refusal_);
  if (on_anything) on_anything(refusal_);
}

}  // namespace levee::relay
