#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

#include <levee/levee.hpp>

#include "support/async.hpp"
#include "support/gate.hpp"

namespace levee::test {

/// An app's loader over rows in memory. A call reads its rows first and then waits at the gate, so
/// that what it returns can be out of date.
class FakeSource {
 public:
  void commit(int key, int value) {
    const std::lock_guard lock(mutex_);
    rows_[key] = value;
  }

  std::vector<std::optional<int>> load(const std::vector<int>& keys) {
    std::vector<std::optional<int>> values;
    {
      const std::lock_guard lock(mutex_);
      calls_.push_back(keys);
      for (const int key : keys) {
        values.push_back(rows_.contains(key) ? std::optional(rows_[key]) : std::nullopt);
      }
    }
    gate.pass();
    if (is_down) throw std::runtime_error("the database is down");
    return values;
  }

  std::vector<std::vector<int>> calls() {
    const std::lock_guard lock(mutex_);
    return calls_;
  }

  Gate gate;
  std::atomic<bool> is_down = false;

 private:
  std::mutex mutex_;
  std::map<int, int> rows_{{1, 10}, {2, 20}, {3, 30}};
  std::vector<std::vector<int>> calls_;
};

/// A node on a manual clock, with a cache over a FakeSource.
class NodeTest : public ::testing::Test {
 protected:
  Cache<int, int> open(const SourceOptions& budget = {}, CacheOptions options = {}) {
    node = Node({.sources = {{"db", budget}}, .clock = clock});
    options.source = "db";
    return node.cache<int, int>("numbers", options,
                                [this](const std::vector<int>& keys) { return source.load(keys); });
  }

  void TearDown() override { source.gate.open(); }

  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  FakeSource source;
  Node node;
};

}  // namespace levee::test
