#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <levee/detail/loader.hpp>
#include <levee/options.hpp>

#include "engine/follower.hpp"
#include "engine/timers.hpp"
#include "guard/budget.hpp"
#include "local/worker_pool.hpp"
#include "source/database.hpp"

namespace levee::engine {

using detail::Loader;

/// A database or a group of loaders, with the threads and the budget that all its loads go through.
class Source {
 public:
  Source(std::string name, SourceOptions options, Timers& timers, const Clock* clock);

  /// Null for a source with no URL.
  [[nodiscard]] source::Database* database() const noexcept { return database_.get(); }
  /// Null if the source is not followed.
  [[nodiscard]] Follower* follower() const noexcept { return follower_.get(); }

  void submit(Loader& loader, Loader::Flights flights);

  /// Fails the loads that wait, and cancels those that run.
  void begin_closing();
  /// Waits for those to return.
  void finish_closing();

 private:
  using Budget = guard::Budget<Loader, std::shared_ptr<local::Flight>>;

  void work();
  void run(Budget::Batch batch);
  void shed_overdue();
  void watch_queue();
  [[nodiscard]] detail::SharedError error(ErrorCode code, const std::string& what) const;

  std::string name_;
  SourceOptions options_;
  Timers& timers_;
  std::unique_ptr<source::Database> database_;
  std::unique_ptr<Follower> follower_;

  std::mutex mutex_;
  Budget budget_;
  bool is_watching_queue_ = false;
  std::atomic<bool> closed_{false};
  local::WorkerPool workers_;
};

}  // namespace levee::engine
