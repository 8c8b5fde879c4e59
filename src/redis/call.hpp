#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "redis/client.hpp"

namespace levee::redis {

using Time = std::chrono::steady_clock::time_point;

inline Time time_now() { return std::chrono::steady_clock::now(); }

/// A request on its way. One with no `done` only holds the place of a reply that nobody wants.
struct Call {
  Call() = default;
  Call(Request asked, Client::Done when_done, Duration timeout)
      : request(std::move(asked)), done(std::move(when_done)) {
    request.blocks_for = std::clamp(request.blocks_for, Duration(0), Duration(detail::never));
    deadline = expiry = time_now() + timeout + request.blocks_for;
    for (const std::string& word : request.words) bytes += sizeof(std::string) + word.size();
  }

  Request request{};
  Client::Done done{};
  Time deadline{};
  /// When it leaves the queue that it is in, at the latest.
  Time expiry{};
  std::size_t bytes = 0;
  int retries = 0;
  /// It follows an ASK.
  bool is_asking = false;
  /// Its script is sent whole.
  bool needs_source = false;
  /// It is for one server, and goes to no other.
  bool is_pinned = false;
};

/// How much is held for one server.
struct Load {
  [[nodiscard]] bool is_full() const { return calls >= 65536 || bytes >= std::size_t{128} << 20; }
  Load operator+(const Load& other) const { return {calls + other.calls, bytes + other.bytes}; }

  std::size_t calls;
  std::size_t bytes;
};

class CallQueue {
 public:
  [[nodiscard]] bool empty() const { return calls_.empty(); }
  [[nodiscard]] const Call& front() const { return calls_.front(); }
  [[nodiscard]] Load load() const { return {calls_.size(), bytes_}; }

  void push(Call call) {
    bytes_ += call.bytes;
    calls_.push_back(std::move(call));
  }

  Call pop() {
    bytes_ -= calls_.front().bytes;
    Call call = std::move(calls_.front());
    calls_.pop_front();
    return call;
  }

  /// Takes the calls that expire by `time`, and leaves their places.
  std::vector<Call> take_expired(Time time) {
    std::vector<Call> expired;
    for (Call& call : calls_) {
      if (!call.done || call.expiry > time) continue;
      bytes_ -= call.bytes;
      expired.push_back(std::exchange(call, {}));
      call.request.blocks_for = expired.back().request.blocks_for;
    }
    return expired;
  }

  /// Takes them, places and all.
  std::vector<Call> remove_expired(Time time) {
    std::vector<Call> expired = take_expired(time);
    std::erase_if(calls_, [](const Call& call) { return !call.done; });
    return expired;
  }

  std::vector<Call> remove_all() { return remove_expired(Time::max()); }

  [[nodiscard]] Time next_expiry() const {
    Time next = Time::max();
    for (const Call& call : calls_) {
      if (call.done) next = std::min(next, call.expiry);
    }
    return next;
  }

 private:
  std::deque<Call> calls_;
  std::size_t bytes_ = 0;
};

}  // namespace levee::redis
