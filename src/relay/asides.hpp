#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/engine.hpp"
#include "engine/keeper.hpp"
#include "relay/copies.hpp"
#include "relay/purger.hpp"

namespace levee::relay {

/// A cache with no source, which the app fills in Redis by itself. It knows which keys have been
/// missed and not yet set, so that other readers can wait and a SET that comes too late can be
/// told. Any thread may use it.
class Aside final : public engine::Keeper {
 public:
  /// How long other readers wait for the SET that follows a miss.
  static constexpr Duration patience{50};

  /// Throws OptionError.
  Aside(engine::Engine& engine, const std::string& name, const CacheOptions& options, Site& site,
        Copies& copies);
  Aside(const Aside&) = delete;
  Aside& operator=(const Aside&) = delete;
  ~Aside();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has(std::string_view key) const;
  /// Half of `max_staleness`, which leaves the rest for a change to get to Redis.
  [[nodiscard]] Duration copy_life() const { return max_staleness_ / 2; }
  [[nodiscard]] Duration with_jitter(Duration ttl) const;

  /// A client is about to be told of a miss. If another is loading the key, this returns true
  /// instead, and calls `wake` once, on any thread, when it is worth looking again.
  bool miss_or_wait(const std::string& key, std::int64_t client, std::function<void()> wake);
  /// Whether a value for it may have been read before an invalidation.
  [[nodiscard]] bool is_overtaken(const std::string& key);
  /// Redis has run a write that may answer a miss. If it `is_suspect`, it is undone should an
  /// invalidation turn out to have overtaken that miss.
  void note_set(const std::string& key, std::int64_t client, bool is_suspect);
  void remove(std::vector<std::string> keys, detail::Acknowledge done) override;
  void clear(detail::Acknowledge done) override;
  /// The app is about to delete it, or everything. Redis may yet refuse, so only this node knows.
  void expect_delete(const std::string& key);
  void expect_flush();
  /// Tells the group that the app has deleted these.
  void note_deletes(const std::vector<std::string>& keys, detail::Acknowledge done = nullptr);

 private:
  struct Missed {
    std::size_t unanswered = 0;
    std::int64_t leader = 0;
    Instant first = 0;
    Instant last = 0;
    /// A SET from another client than the leader may not have been the answer to a miss.
    Instant unsure_until = 0;
    /// When the overtaken misses time out, and when they do once each has had a SET.
    Instant overtaken_until = 0;
    Instant overtaken_at_least = 0;
    /// An invalidation that is still on its way may be older than the last SET.
    Instant suspect_until = 0;
    std::vector<std::function<void()>> waiters{};
  };

  void hear(const coherence::Event& event, bool is_own_duty) override;

  /// Requires the mutex. Returns whether what was last set must go.
  static bool overtake(Missed& missed, Instant now);

  engine::Engine& engine_;
  std::string name_;
  key::Pattern pattern_;
  double jitter_;
  Duration max_staleness_;
  Copies& copies_;
  Purger purger_;
  std::uint64_t author_;
  std::mutex mutex_;
  std::unordered_map<std::string, Missed> missed_;
  Instant next_tidying_ = 0;
  /// Last, since it may be heard from at once.
  engine::Cache& cache_;
};

}  // namespace levee::relay
