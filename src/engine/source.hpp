#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "engine/follower.hpp"
#include "engine/guards/guards.hpp"
#include "engine/reporter.hpp"
#include "source/database.hpp"

namespace levee::engine {

/// A database or a group of loaders, with its feed and the guards that all its loads go through.
class Source {
 public:
  /// It takes over the guards of a `predecessor`, with their limits until it is retuned.
  Source(std::string name, SourceOptions options, const Surroundings& around, OnStatus on_status,
         const Source* predecessor);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  /// As it was made. The dispatcher has the limits that hold now.
  [[nodiscard]] const SourceOptions& options() const noexcept { return options_; }

  /// Null for a source with no URL.
  [[nodiscard]] source::Database* database() const noexcept { return database_.get(); }
  /// Null unless it is PostgreSQL or MySQL.
  [[nodiscard]] source::sql::Database* server() const noexcept;
  /// Null if the source is not followed.
  [[nodiscard]] Follower* follower() const noexcept { return follower_.get(); }
  [[nodiscard]] Guards& guards() const noexcept { return *guards_; }
  [[nodiscard]] Warden& warden() const noexcept { return guards_->warden; }
  [[nodiscard]] Dispatcher& dispatcher() const noexcept { return guards_->dispatcher; }

  [[nodiscard]] SourceStatus status() const;
  [[nodiscard]] SourceHealth health() const;
  /// What to change, a sentence each. Throws OptionError.
  std::vector<std::string> advice();
  /// For trouble that its follower does not know of. Empty when that is over.
  void set_trouble(std::string trouble);

  void retune(const SourceOptions& options);
  /// It stops following and keeps no connection open, but still loads for readers who are late.
  void retire();
  [[nodiscard]] bool is_retired() const { return is_retired_; }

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
  std::shared_ptr<Guards> guards_;
  std::atomic<bool> is_retired_{false};
};

}  // namespace levee::engine
