#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <utility>

#include <levee/error.hpp>

#include "redis/client.hpp"
#include "resp/reply_text.hpp"
#include "support/redis_servers.hpp"

namespace levee::redis {

using namespace std::chrono_literals;
using test::RedisCluster;
using test::RedisServer;
using test::SentinelGroup;
using test::wait_until;
using testing::HasSubstr;
using testing::StartsWith;

/// No timeout passes unless the test means it to.
inline SharedOptions patient(ReadFrom read_from = ReadFrom::primary) {
  return {.read_from = read_from, .timeout = 30s};
}

class TestClient : public Client {
 public:
  explicit TestClient(const std::string& url, const SharedOptions& options = patient())
      : Client(url, options, "url") {}

  std::future<std::string> start(Request request) {
    auto promise = std::make_shared<std::promise<std::string>>();
    auto future = promise->get_future();
    send(std::move(request),
         [promise](const resp::Reply& reply) { promise->set_value(test::show(reply)); });
    return future;
  }

  /// The second word is the key.
  std::string ask(std::vector<std::string> words, bool may_be_stale = false) {
    std::string key = words.size() > 1 ? words[1] : "";
    return start({.words = std::move(words), .key = std::move(key), .may_be_stale = may_be_stale})
        .get();
  }

  void ask_until(const std::vector<std::string>& words, const std::string& wanted) {
    wait_until("the answer " + wanted, [&] { return ask(words) == wanted; });
  }
};

class Stopwatch {
 public:
  [[nodiscard]] auto elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

inline bool has_run(const RedisServer& server, const std::string& command) {
  const std::string counts = server.info("cmdstat_" + command);
  return !counts.empty() && !counts.starts_with("calls=0,");
}

}  // namespace levee::redis
