#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <numeric>

#include "engine/fake_source.hpp"

namespace levee::test {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;
using Numbers = Cache<int, int>;

inline std::vector<int> range(int first, int count) {
  std::vector<int> keys(count);
  std::iota(keys.begin(), keys.end(), first);
  return keys;
}

inline Callbacks<int, int>::Keys listing(std::vector<int> keys) {
  return [keys = std::move(keys)](const auto& each) { std::ranges::for_each(keys, each); };
}

/// A node on a manual clock whose caches all read one FakeSource, which starts with its gate open.
class ProtectionTest : public ::testing::Test {
 protected:
  ProtectionTest() { source.gate.open(); }

  void restart() {
    node.reset();
    options.on_alert = [this](const Alert& alert) {
      const std::lock_guard lock(mutex_);
      alerts_.push_back(alert.text);
    };
    node.emplace(options);
  }

  Numbers add(CacheOptions settings = {}, Callbacks<int, int> callbacks = {}) {
    if (!node) restart();
    settings.source = "db";
    const auto load = [this](const std::vector<int>& keys) {
      auto values = source.load(keys);
      if (Gate* const gate = held_) gate->pass();
      return values;
    };
    return node->cache<int, int>(std::exchange(name, name + "+"), settings, load,
                                 std::move(callbacks));
  }

  /// From now on, calls wait at a new gate once they have read.
  Gate& hold() { return *(held_ = &gates_.emplace_back()); }

  SourceOptions& budget() { return options.sources["db"]; }
  SourceHealth health() { return node->health().at(0); }
  [[nodiscard]] bool is_idle() {
    return eventually([&] { return health().running + health().waiting == 0; });
  }

  /// Moves the clock in small steps until the condition holds.
  [[nodiscard]] bool in_time(auto condition, Duration step = 10ms) {
    return eventually([&] {
      return condition() || (clock->advance(step), std::this_thread::sleep_for(1ms), false);
    });
  }

  [[nodiscard]] bool hears(const std::string& text) {
    return eventually([&] {
      const std::lock_guard lock(mutex_);
      return testing::Value(alerts_, Contains(HasSubstr(text)));
    });
  }

  void TearDown() override {
    for (Gate& gate : gates_) gate.open();
    node.reset();
  }

  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  FakeSource source;
  NodeOptions options{.sources = {{"db", {}}}, .clock = clock};
  /// Of the next cache.
  std::string name = "numbers";
  std::optional<Node> node;

 private:
  std::deque<Gate> gates_;
  std::atomic<Gate*> held_{nullptr};
  std::mutex mutex_;
  std::vector<std::string> alerts_;
};

inline bool is_shed(const Result<int>& result) {
  return result.failed() && result.error().code() == ErrorCode::overloaded;
}

}  // namespace levee::test
