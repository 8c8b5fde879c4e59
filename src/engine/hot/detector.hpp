#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "engine/hot/census.hpp"
#include "engine/hot/exchange.hpp"
#include "engine/hot/hot_list.hpp"
#include "engine/hot/pinner.hpp"
#include "local/worker_pool.hpp"

namespace levee::engine {

/// Finds a node's hot keys, alone and with its group, and acts on them. It has a thread of its own,
/// which works only while keys are read or hot. Any thread may use it.
class Detector {
 public:
  /// Throws OptionError.
  Detector(const NodeOptions& options, const Clock* clock);

  /// Takes the group's events about hot keys, under its lock, from before `start`.
  void hear(const Event& event, Instant until);
  void start(Group& group);
  void close();

  /// Null if its keys have no text. It must outlive this object's use.
  const HotCache* add(const Cache& cache, detail::Loader& loader, std::size_t room);
  [[nodiscard]] Census& census() { return census_; }

  [[nodiscard]] bool is_hot(std::string_view key) const {
    return list_.size() > 0 && now() < list_.until(key);
  }
  [[nodiscard]] std::vector<std::string> list() const { return list_.keys(now()); }
  /// `done` is called once, on any thread.
  void top(std::function<void(TopKeys)> done);

  /// What the group is to be told. These throw OptionError. A `hold` of zero unmarks the key.
  [[nodiscard]] Event marking(const std::string& key, Duration hold) const;
  [[nodiscard]] Event setting(const HotRule& rule) const;
  [[nodiscard]] Event resetting(const HotRule& rule) const;
  [[nodiscard]] Group& group() const { return *group_; }

 private:
  [[nodiscard]] Instant now() const { return detail::read_clock(clock_); }
  [[nodiscard]] Event heat(const std::string& key, Instant until) const;
  void wake();
  void tick();
  void announce(const std::vector<hot::Verdict>& verdicts);
  void act_on_changes();

  const Clock* clock_;
  std::function<void(const std::string&, bool)> on_hot_;
  Census census_;
  HotList list_;
  Group* group_ = nullptr;
  std::optional<HotExchange> exchange_;

  std::mutex caches_mutex_;
  std::deque<HotCache> caches_;
  std::atomic<bool> is_tick_due_{true};
  std::atomic<bool> is_closed_{false};

  // These are its thread's.
  hot::Adder adder_;
  Pinner pinner_;
  std::size_t caches_seen_ = 0;
  Instant next_chart_ = 0;

  std::atomic<std::size_t> calls_waiting_{0};
  local::WorkerPool app_thread_{"levee-on-hot", 1};
  Timers ticks_;
};

}  // namespace levee::engine
