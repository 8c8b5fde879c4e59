#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <levee/levee.hpp>

#include "support/gate.hpp"
#include "support/redis_servers.hpp"

namespace levee::test {

using namespace std::chrono_literals;
using Texts = Cache<std::string, std::string>;

/// Stands for a database. Every key has the value "old" until it is set, but for "missing".
class Rows {
 public:
  void set(const std::string& key, const std::string& value) {
    const std::lock_guard lock(mutex_);
    values_[key] = value;
  }

  std::optional<std::string> load(const std::string& key) {
    ++loads;
    if (is_down) throw std::runtime_error("the database is down");
    std::unique_lock lock(mutex_);
    const std::string value = values_.contains(key) ? values_[key] : "old";
    lock.unlock();
    if (Gate* const held = gate) held->pass();
    return key == "missing" ? std::nullopt : std::optional(value);
  }

  std::atomic<std::size_t> loads{0};
  std::atomic<bool> is_down{false};
  /// Holds loads after they have read.
  std::atomic<Gate*> gate{nullptr};

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> values_;
};

inline std::vector<std::string> keys_up_to(std::size_t count, const std::string& prefix = "key") {
  std::vector<std::string> keys;
  keys.reserve(count);
  for (std::size_t i = 0; i < count; ++i) keys.push_back(prefix + std::to_string(i));
  return keys;
}

template <class V>
std::size_t count_from(Tier tier, const std::vector<Result<V>>& results) {
  return std::ranges::count_if(
      results, [&](const auto& each) { return !each.failed() && each.tier() == tier; });
}

inline void await_group(const Node& node) {
  wait_until("the node join", [&] {
    const SourceStatus status = node.status().back();
    return status.trouble.empty() && status.lag && *status.lag < 200ms;
  });
}

/// Nodes with a cache `texts` over `rows`. A value is also its own tag.
class GroupTest : public testing::Test {
 protected:
  struct Peer {
    Node node;
    Texts texts;
  };

  Peer& start() {
    NodeOptions node_options{.shared = shared, .hot = hot};
    node_options.sources["rows"] = budget;
    Node node(std::move(node_options));
    auto texts = node.cache<std::string, std::string>(
        "texts", options, [this](const std::string& key) { return rows.load(key); }, callbacks);
    return peers.emplace_back(Peer{std::move(node), std::move(texts)});
  }

  Peer& join() {
    Peer& peer = start();
    await_group(peer.node);
    return peer;
  }

  static void await_value(const Peer& peer, const std::string& key, const std::string& value) {
    wait_until(key + " become " + value, [&] { return *peer.texts.get(key) == value; });
  }

  /// Returns once `to` has applied all that was acknowledged to `from`, since the log is in order.
  void catch_up(const Peer& from, const Peer& to) {
    const std::string marker = std::to_string(++markers_);
    const std::size_t loads = rows.loads;
    EXPECT_TRUE(to.texts.get("marker").has_value());
    rows.set("marker", marker);
    ASSERT_EQ(from.texts.invalidate("marker"), Ack::done);
    await_value(to, "marker", marker);
    rows.loads = loads;
  }

  RedisServer redis;
  Rows rows;
  // Generous, so that a slow machine does not pass for an outage.
  SharedOptions shared{.url = redis.url(), .timeout = 5s};
  CacheOptions options{.source = "rows", .ttl = 1h, .max_staleness = 4s};
  SourceOptions budget{.timeout = 60s};
  Callbacks<std::string, std::string> callbacks{
      .tags = [](const std::string& value) { return std::vector{value}; }};
  std::vector<HotRule> hot;
  std::deque<Peer> peers;

 private:
  int markers_ = 0;
};

}  // namespace levee::test
