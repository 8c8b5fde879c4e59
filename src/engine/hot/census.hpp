#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/hot/hot_cache.hpp"
#include "engine/hot/hot_list.hpp"
#include "engine/hot/read_ring.hpp"
#include "hot/counter.hpp"
#include "hot/top.hpp"

namespace levee::engine {

using detail::Instant;

/// Counts a node's reads: each one where a rule could apply, and a sample of the rest for the top
/// keys. A reader only writes to its own log or ring, unless that is full. Any thread may use it.
class Census {
 public:
  /// `wake` is called by the first read after `is_idle`. Throws OptionError.
  Census(const std::vector<HotRule>& rules, const Clock* clock, std::function<void()> wake);

  /// Both must outlive this object's use.
  void watch(const HotCache& cache);
  void note_miss(const HotCache& cache, const detail::Entry& key);
  void note(std::string_view key, std::size_t bytes);

  void set_own_rules(const hot::Rules& own);
  void override_rule(const std::string& scope, std::string_view terms);
  [[nodiscard]] std::vector<HotRule> rules() const;
  [[nodiscard]] bool has_rule_for(std::string_view key) const;
  [[nodiscard]] bool has_rules() const { return has_rules_; }

  /// The reads since the last call, of the keys that could be hot in a group of that size. One
  /// that is `listed` rests for as long as its reads could not lengthen its time there.
  hot::Report report(std::size_t nodes, const HotList* listed = nullptr);
  /// For when a key has left that list early.
  void end_rests();
  std::vector<TopKey> top();
  /// Whether nothing has been read since the last call.
  bool is_idle();

 private:
  /// Counts one space's hits.
  class Watcher;
  struct Lane {
    std::atomic<ReadRing*> ring{nullptr};
    /// When it was last emptied or found empty. Under the mutex.
    Instant emptied = 0;
  };
  /// One thread's hits in a space where each is counted.
  struct Trail {
    detail::HitLog log;
    std::uint16_t space = 0;
    bool is_open = false;
    Instant emptied = 0;
  };
  struct Watched {
    const HotCache* cache = nullptr;
    hot::Terms terms{};
    std::shared_ptr<Watcher> watcher{};
  };
  static constexpr std::uint16_t no_space = UINT16_MAX;

  void add(const ReadRing::Read& read, std::string_view key);
  void add_slowly(Lane& lane, const ReadRing::Read& read, std::string_view key);
  /// For a hit that its thread's log did not take.
  void reopen_log(detail::Tallies& tallies, std::uint16_t space, std::uint64_t hash);
  void change_rules(const std::function<void()>& change);
  // These require the mutex.
  void stay_awake();
  void empty(Lane& lane, Instant now);
  void empty(Trail& trail, Instant now);
  void empty_all(Instant now);
  void close_logs(Instant now);
  void apply_rules();

  const Clock* clock_;
  std::function<void()> wake_;
  std::uint64_t seed_;
  detail::SegmentedArray<Lane, 2> lanes_;
  std::atomic<bool> is_awake_{false};
  std::atomic<bool> has_rules_{false};

  mutable std::mutex mutex_;
  hot::Rules rules_;
  std::deque<std::pair<Lane*, ReadRing>> rings_;
  std::map<const detail::HitLog*, std::unique_ptr<Trail>> trails_;
  /// By the id of their space.
  std::vector<Watched> watched_;
  std::optional<hot::Counter> counter_;
  hot::Top top_;
  bool has_had_reads_ = false;
};

}  // namespace levee::engine
