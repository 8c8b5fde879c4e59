#include "redis/link.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "redis/replies.hpp"
#include "resp/writer.hpp"

namespace levee::redis {
namespace {

/// A write takes no more calls once it has this many bytes.
constexpr std::size_t write_size = std::size_t{256} << 10;

}  // namespace

Link::Link(const Context& context, Endpoint endpoint, Role role)
    : context_(context), endpoint_(std::move(endpoint)), role_(role) {}

void Link::submit(Call call) {
  if (breaker_.is_open()) {
    return context_.owner.on_answer(*this, std::move(call), error_reply(breaker_.reason()));
  }
  if ((waiting_.load() + sent_.load()).is_full()) {
    return context_.owner.on_answer(
        *this, std::move(call),
        error_reply(complaint("OVERLOADED", "has too much waiting for it")));
  }
  const bool is_alone = is_idle() && call.bytes < write_size;
  waiting_.push(std::move(call));
  if (!is_ready() || is_writing_) return;
  // A lone call is spared the hop to the loop's thread. Those behind it gather for one write.
  if (is_alone && stream_->is_plain()) {
    encode_waiting();
    output_.consume(stream_->write_now(output_.view()));
    if (output_.empty()) return;
  }
  if (std::exchange(is_flush_posted_, true)) return;
  context_.loop.post([self = shared_from_this()] {
    self->is_flush_posted_ = false;
    self->flush();
  });
}

Time Link::tick(Time now, Time::duration delay) {
  const auto too_slow = [&] {
    return fmt::format("did not answer within {} ms", context_.settings.timeout.count());
  };
  const auto time_out = [&](std::vector<Call> late) {
    if (!late.empty()) fail(std::move(late), complaint("TIMEOUT", too_slow()));
  };
  time_out(sent_.take_expired(now));
  time_out(waiting_.remove_expired(now));
  silent_since_ = std::min(now, silent_since_ + delay);
  if (now >= silence_limit()) {
    if (stream_->is_resolving()) {
      // Another look-up would be no quicker.
      silent_since_ = now;
      note_failure("has a name that is slow to resolve");
    } else {
      drop(too_slow());
    }
  }
  connect_if_due(now);
  return std::min({sent_.next_expiry(), waiting_.next_expiry(), silence_limit(),
                   stage_ == Stage::down ? breaker_.next_probe() : Time::max()});
}

void Link::drop(const std::string& why) {
  disconnect();
  note_failure(why);
  connect_if_due(time_now());
}

void Link::close() {
  disconnect();
  stage_ = Stage::closed;
  for (CallQueue* queue : {&sent_, &waiting_}) {
    fail(queue->remove_all(), complaint("CLOSED", "is no longer in use"));
  }
}

std::string Link::trouble() const { return breaker_.is_open() ? breaker_.reason() : ""; }

void Link::connect_if_due(Time now) {
  if (stage_ != Stage::down || !breaker_.start_probe(now)) return;
  stage_ = Stage::opening;
  silent_since_ = now;
  stream_ = std::make_shared<Stream>(context_.loop, context_.tls, endpoint_,
                                     static_cast<Listener&>(*this));
  stream_->open(attempts_++);
}

void Link::disconnect() {
  if (stream_) std::exchange(stream_, nullptr)->close();
  stage_ = Stage::down;
  unanswered_greeting_.clear();
  output_ = {};
  is_writing_ = false;
  known_scripts_.clear();
  parser_ = resp::ReplyParser();
}

void Link::on_progress() {
  if (!is_ready() || is_writing_oldest_) silent_since_ = time_now();
}

void Link::on_open() {
  stage_ = Stage::greeting;
  silent_since_ = time_now();
  for (Words& command : greeting(context_.settings, role_)) {
    encode(command);
    unanswered_greeting_.push_back(std::move(command));
  }
  flush();
}

void Link::on_bytes(resp::Buffer& input) {
  replies_.clear();
  parser_.feed(input.view(), replies_);
  input.consume(input.size());
}

void Link::on_read(resp::Buffer& /*input*/) {
  silent_since_ = time_now();
  for (Reply& reply : replies_) {
    if (stage_ == Stage::greeting) {
      on_greeted(reply);
    } else if (is_ready()) {
      on_reply(std::move(reply));
    }
  }
  if (!parser_.error().empty()) drop(fmt::format("sent {}", parser_.error()));
}

void Link::on_greeted(const Reply& reply) {
  const std::string why = objection(context_.settings, role_, unanswered_greeting_.front(), reply);
  if (!why.empty()) return drop(why);
  unanswered_greeting_.pop_front();
  if (!unanswered_greeting_.empty()) return;
  stage_ = Stage::ready;
  breaker_.succeed();
  flush();
}

void Link::on_reply(Reply reply) {
  if (sent_.empty()) return drop("sent a reply to nothing");
  const bool is_demoted = role_ == Role::primary && code_of(reply) == "READONLY";
  if (Call call = sent_.pop(); call.done) {
    context_.owner.on_answer(*this, std::move(call), std::move(reply));
  }
  // Its name may by now lead to the new primary.
  if (is_demoted) drop("has become a replica");
}

void Link::on_written() {
  is_writing_ = false;
  flush();
}

void Link::encode(const Words& words) {
  resp::Writer writer(output_, resp::Protocol::resp2);
  writer.array(words.size());
  for (const std::string& word : words) writer.bulk(word);
}

void Link::encode_waiting() {
  if (sent_.empty()) silent_since_ = time_now();
  while (!waiting_.empty() && output_.size() < write_size) {
    Call call = waiting_.pop();
    if (call.is_asking) {
      encode({"ASKING"});
      sent_.push({});
    }
    if (const Script* script = call.request.script) {
      // Waiting for NOSCRIPT would let the calls behind this one overtake it.
      const bool is_whole = known_scripts_.insert(script->digest()).second || call.needs_source;
      resp::Writer writer(output_, resp::Protocol::resp2);
      writer.array(call.request.words.size() + 2);
      writer.bulk(is_whole ? "EVAL" : "EVALSHA");
      writer.bulk(is_whole ? script->source() : script->digest());
      for (const std::string& word : call.request.words) writer.bulk(word);
    } else {
      encode(call.request.words);
    }
    sent_.push(std::move(call));
  }
}

void Link::flush() {
  if (is_writing_) return;
  is_writing_oldest_ = sent_.empty();
  if (is_ready()) encode_waiting();
  if (output_.empty()) return;
  is_writing_ = true;
  stream_->write(output_);
}

void Link::note_failure(const std::string& why) {
  breaker_.fail(complaint("UNAVAILABLE", why));
  std::vector<Call> unsent = waiting_.remove_all();
  fail(sent_.remove_all(), breaker_.reason());
  for (Call& call : unsent) context_.owner.on_unsent(*this, std::move(call));
}

void Link::fail(std::vector<Call> calls, const std::string& error) {
  for (Call& call : calls) context_.owner.on_answer(*this, std::move(call), error_reply(error));
}

std::string Link::complaint(const char* code, const std::string& why) const {
  return fmt::format("{} {} at {} {}", code, role_ == Role::sentinel ? "Sentinel" : "Redis",
                     endpoint_.to_string(), why);
}

Time Link::silence_limit() const {
  if (!stream_ || (is_ready() && sent_.empty())) return Time::max();
  const Duration held = sent_.empty() ? Duration(0) : sent_.front().request.blocks_for;
  return silent_since_ + context_.settings.timeout + held;
}

}  // namespace levee::redis
