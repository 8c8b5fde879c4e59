#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <levee/detail/loader.hpp>
#include <levee/options.hpp>

#include "engine/follower.hpp"
#include "engine/reporter.hpp"
#include "engine/timers.hpp"
#include "guard/budget.hpp"
#include "local/worker_pool.hpp"
#include "source/database.hpp"

namespace levee::engine {

using detail::Loader;

/// A database or a group of loaders, with the threads and the budget that all its loads go through.
class Source {
 public:
  Source(std::string name, SourceOptions options, Timers& timers, Group& group, const Clock* clock,
         OnStatus on_status);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const SourceOptions& options() const noexcept { return options_; }

  /// Null for a source with no URL.
  [[nodiscard]] source::Database* database() const noexcept { return database_.get(); }
  /// Null unless it is PostgreSQL or MySQL.
  [[nodiscard]] source::sql::Database* server() const noexcept;
  /// Null if the source is not followed.
  [[nodiscard]] Follower* follower() const noexcept { return follower_.get(); }

  [[nodiscard]] SourceStatus status() const;
  /// What to change, a sentence each. Throws OptionError.
  std::vector<std::string> advice();
  /// For trouble that its follower does not know of. Empty when that is over.
  void set_trouble(std::string trouble);

  /// The workers that this starts keep `owner` alive, since a loader may drop the node.
  void submit(Loader& loader, Loader::Flights flights, const std::shared_ptr<void>& owner);

  /// Whether this thread holds one of the source's permits.
  [[nodiscard]] bool is_own_worker() const noexcept;
  [[nodiscard]] bool has_spare_permit();
  /// Loads the flights on this thread if a permit is spare, and else submits them.
  void run_or_submit(Loader& loader, Loader::FlightSpan flights,
                     const std::shared_ptr<void>& owner);
  /// Loads one batch under this thread's permit. Returns the flights that it left.
  Loader::Flights run(Loader& loader, Loader::FlightSpan flights);

  /// Fails the loads that wait, and cancels those that run.
  void begin_closing();
  /// Waits for those to return.
  void finish_closing();

 private:
  using Budget = guard::Budget<Loader, std::shared_ptr<local::Flight>>;

  void start_workers(std::size_t count, const std::shared_ptr<void>& owner);
  void work(const std::shared_ptr<void>& owner);
  void report_status();
  void shed_overdue();
  void watch_queue();
  [[nodiscard]] detail::SharedError error(ErrorCode code, const std::string& what) const;

  std::string name_;
  SourceOptions options_;
  Timers& timers_;

  mutable std::mutex trouble_mutex_;
  std::string trouble_;
  Reporter reporter_;

  std::unique_ptr<source::Database> database_;
  std::unique_ptr<Follower> follower_;

  std::mutex mutex_;
  Budget budget_;
  Instant watched_deadline_ = detail::never;
  std::atomic<bool> closed_{false};
  local::WorkerPool workers_;
};

}  // namespace levee::engine
