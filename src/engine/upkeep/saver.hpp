#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "engine/upkeep/state_dir.hpp"
#include "engine/upkeep/warmer.hpp"
#include "local/worker_pool.hpp"

namespace levee::engine {

/// Saves the keys that each cache holds, every minute and at the end. It saves no value, so a
/// restart cannot serve an old one. Any thread may use it.
class Saver {
 public:
  /// Throws OptionError.
  Saver(const std::string& folder, local::Store& store, const Surroundings& around);

  /// Returns the keys that were saved for it. Those stay saved until `warmer` has loaded them.
  KeyList add(const Cache& cache, const Warmer& warmer);
  void close();

 private:
  struct Saved {
    const Cache* cache;
    const Warmer* warmer;
  };

  void schedule();
  void save();

  StateDir folder_;
  local::Store& store_;
  const Surroundings& around_;
  std::mutex mutex_;
  /// By the id of their space.
  std::map<std::uint16_t, Saved> caches_;
  std::atomic<bool> is_closed_{false};
  bool has_complained_ = false;
  local::WorkerPool thread_{"levee-save", 1};
};

}  // namespace levee::engine
