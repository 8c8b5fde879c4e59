#pragma once

#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "coherence/item.hpp"
#include "coherence/model_redis.hpp"
#include "support/ledger.hpp"

namespace levee::coherence::simulation {

using Time = test::Ledger::Time;

inline constexpr Time millisecond = 1000;
inline constexpr Duration staleness{100};
inline constexpr Time timeout = 25 * millisecond;

/// What the caches have in common is how they are checked. `plain` and `strict` are invalidated by
/// their writers, and `followed` by a feed.
inline const std::vector<std::string> caches{"plain", "strict", "followed"};

struct Row {
  std::string cache;
  std::string id;

  [[nodiscard]] std::string name() const { return store_key(cache, id); }
  [[nodiscard]] std::string tag() const {
    return cache == "plain" ? std::string(1, static_cast<char>('a' + id[0] % 2)) : "";
  }
};

/// What a run did, so that a test can tell that it was not idle.
struct Tally {
  std::size_t reads = 0, local_hits = 0, shared_hits = 0, hits_across_failover = 0;
};

/// Everything outside the nodes: time, chance, the database and Redis.
class World {
 public:
  explicit World(unsigned seed) : random_(seed) {}

  [[nodiscard]] Time time() const { return time_; }
  [[nodiscard]] Instant now() const { return time_ / millisecond; }

  Time below(Time limit) {
    return static_cast<Time>(random_() % static_cast<std::uint64_t>(limit));
  }
  bool one_in(Time odds) { return below(odds) == 0; }
  std::uint64_t name() { return random_() | 1U; }
  /// Mostly short, and when there are faults now and then longer than any timeout.
  Time delay() {
    return 50 +
           below(has_faults && one_in(40) ? (one_in(5) ? 300 : 30) * millisecond : millisecond);
  }

  void after(Time span, std::function<void()> action) {
    events_.emplace(time_ + span, std::move(action));
  }
  void run_for(Time span) {
    const Time end = time_ + span;
    while (!violation && !events_.empty() && events_.begin()->first <= end) {
      auto event = events_.extract(events_.begin());
      time_ = event.key();
      event.mapped()();
    }
    time_ = end;
  }

  /// Tells what happens, when one seed is replayed.
  void trace(const auto&... words) const {
    static const bool is_on = std::getenv("LEVEE_SEED") != nullptr;
    if (is_on) (((std::cout << time_) << ... << words)) << '\n';
  }

  std::int64_t commit(const Row& row) {
    trace(" commit ", row.name(), " = ", versions[row.name()] + 1);
    commits.push_back(row);
    return ++versions[row.name()];
  }

  struct Redis {
    ModelLog log;
    ModelStore store;
  };
  Redis primary;
  /// Copies, some way behind.
  Redis replica;
  Redis on_disk;
  ModelLog::Server server;
  bool is_down = false;
  bool has_faults = false;

  std::map<std::string, std::int64_t> versions;
  std::vector<Row> commits;
  std::map<std::string, int> loads;
  test::Ledger ledger;
  std::optional<std::string> violation;
  Tally tally;

 private:
  std::mt19937_64 random_;
  Time time_ = 1000 * millisecond;
  std::multimap<Time, std::function<void()>> events_;
};

}  // namespace levee::coherence::simulation
