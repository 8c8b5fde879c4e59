#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "engine/follower.hpp"
#include "engine/guards/dispatcher.hpp"
#include "engine/reporter.hpp"
#include "source/database.hpp"

namespace levee::engine {

/// A database or a group of loaders, with its feed and the guards that all its loads go through.
class Source {
 public:
  Source(std::string name, SourceOptions options, const Surroundings& around, OnStatus on_status);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const SourceOptions& options() const noexcept { return options_; }

  /// Null for a source with no URL.
  [[nodiscard]] source::Database* database() const noexcept { return database_.get(); }
  /// Null unless it is PostgreSQL or MySQL.
  [[nodiscard]] source::sql::Database* server() const noexcept;
  /// Null if the source is not followed.
  [[nodiscard]] Follower* follower() const noexcept { return follower_.get(); }
  [[nodiscard]] Warden& warden() noexcept { return warden_; }
  [[nodiscard]] Dispatcher& dispatcher() noexcept { return dispatcher_; }

  /// Threads for its caches' upkeep. A long scan must not hold up a refresh, so there are two sets.
  [[nodiscard]] local::WorkerPool& filter_threads() noexcept { return filter_threads_; }
  [[nodiscard]] local::WorkerPool& warming_threads() noexcept { return warming_threads_; }

  [[nodiscard]] SourceStatus status() const;
  [[nodiscard]] SourceHealth health() const;
  /// What to change, a sentence each. Throws OptionError.
  std::vector<std::string> advice();
  /// For trouble that its follower does not know of. Empty when that is over.
  void set_trouble(std::string trouble);

  /// Fails the loads that wait, and cancels those that run.
  void begin_closing();
  /// Waits for those to return.
  void finish_closing();

 private:
  void report_status();

  std::string name_;
  SourceOptions options_;

  mutable std::mutex trouble_mutex_;
  std::string trouble_;
  Reporter reporter_;

  std::unique_ptr<source::Database> database_;
  std::unique_ptr<Follower> follower_;
  Warden warden_;
  Dispatcher dispatcher_;
  local::WorkerPool filter_threads_{"levee-filter", 2};
  local::WorkerPool warming_threads_{"levee-warm", 8};
};

}  // namespace levee::engine
