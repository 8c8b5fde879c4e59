#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "resp/reply_parser.hpp"
#include "support/socket.hpp"

namespace levee::bench {

/// A blocking Redis client with nothing between it and its socket.
class PlainClient {
 public:
  explicit PlainClient(std::uint16_t port) {
    if (!socket_.connect_to(port)) throw std::runtime_error("cannot connect to Redis");
  }

  template <class Words = std::initializer_list<std::string_view>>
  void queue(const Words& words) {
    fmt::format_to(fmt::appender(pipeline_), "*{}\r\n", words.size());
    for (const std::string_view word : words) {
      fmt::format_to(fmt::appender(pipeline_), "${}\r\n{}\r\n", word.size(), word);
    }
    ++queued_;
  }

  /// Sends what is queued, and waits for all the replies.
  std::vector<resp::Reply> exchange() {
    std::vector<resp::Reply> replies;
    replies.reserve(queued_);
    bool is_open = socket_.write({pipeline_.data(), pipeline_.size()});
    while (is_open && replies.size() < queued_) is_open = receive(replies);
    if (!is_open) throw std::runtime_error("lost the connection to Redis");
    pipeline_.clear();
    queued_ = 0;
    return replies;
  }

  /// False at the end of the stream.
  bool receive(std::vector<resp::Reply>& replies) {
    const std::string bytes = socket_.receive();
    return !bytes.empty() && parser_.feed(bytes, replies);
  }

  void hang_up() const { shutdown(socket_.descriptor(), SHUT_RDWR); }

 private:
  test::Socket socket_;
  resp::ReplyParser parser_;
  fmt::memory_buffer pipeline_;
  std::size_t queued_ = 0;
};

/// Counts a channel's messages on a thread that blocks on its socket.
class Subscriber {
 public:
  Subscriber(std::uint16_t port, std::string_view channel) : client_(port) {
    client_.queue({"SUBSCRIBE", channel});
    client_.exchange();
    thread_ = std::jthread([this] {
      for (std::vector<resp::Reply> messages; client_.receive(messages); messages.clear()) {
        received_ += messages.size();
      }
    });
  }
  Subscriber(const Subscriber&) = delete;
  Subscriber& operator=(const Subscriber&) = delete;
  ~Subscriber() { client_.hang_up(); }

  [[nodiscard]] std::size_t received() const { return received_; }

 private:
  /// The thread changes these two, even in a const subscriber.
  mutable PlainClient client_;
  mutable std::atomic<std::size_t> received_{0};
  std::jthread thread_;
};

}  // namespace levee::bench
