#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "engine/cache.hpp"

namespace levee::engine {

/// Checks new caches against their databases, and has them followed. A cache that needs a database
/// which is down serves without proofs, while a thread keeps trying.
class SetUp {
 public:
  using Sources = std::map<std::string, Source*>;

  SetUp(const Sources& sources, Group& group) : sources_(sources), group_(group) {}
  SetUp(const SetUp&) = delete;
  SetUp& operator=(const SetUp&) = delete;
  ~SetUp() { stop(); }

  /// Throws OptionError, with all that one source lacks, and then has done nothing with the caches.
  /// Otherwise they must outlive this, and their feeds have had a few seconds to start.
  void add(std::span<Cache* const> caches);
  /// Throws why, if some cache is still waiting for its database.
  void require_done();
  /// While this is held, nothing is tried again, so the sources may change.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock(trying_); }
  /// Requires that.
  void forget_retired();
  void stop();

 private:
  struct Delay {
    Cache* cache;
    OptionError reason;
  };

  void equip(Cache& cache) const;
  [[nodiscard]] LinkRequest request_for(const Cache& cache) const;
  /// Returns those that must be tried again.
  std::vector<Delay> link(std::span<Cache* const> caches, bool is_first_try);
  void keep_trying();
  void report_delays();

  const Sources& sources_;
  Group& group_;
  std::mutex trying_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Delay> delays_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace levee::engine
