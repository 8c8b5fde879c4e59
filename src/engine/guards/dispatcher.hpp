#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "engine/guards/warden.hpp"
#include "local/histogram.hpp"
#include "local/published.hpp"
#include "local/worker_pool.hpp"

namespace levee::engine {

using detail::Loader;

/// The threads and the budget that all of a source's calls go through. Any thread may use it.
class Dispatcher {
 public:
  /// It `gathers` keys for a source to which a trip costs as much as many keys in it.
  Dispatcher(std::string name, const SourceOptions& options, bool gathers, Warden& warden,
             const Surroundings& around);

  /// Has the flights loaded or failed. They are all needed, or all in the background.
  void submit(Tenant& tenant, Loader::Flights flights, bool is_background);

  /// Whether this thread holds one of the permits.
  [[nodiscard]] bool is_own_worker() const noexcept;
  [[nodiscard]] bool has_spare_permit(const Tenant& tenant);
  /// Loads the flights on this thread if a permit is spare, and else submits them.
  void run_or_submit(Tenant& tenant, Loader::FlightSpan flights);
  /// Loads one batch under this thread's permit. Returns the flights that it left.
  Loader::Flights run_nested(Tenant& tenant, Loader::FlightSpan flights);
  /// Waits for a permit in the background, and calls `query` under it. Throws if the node closes.
  void scan(const std::function<void()>& query);
  /// The same, but never ahead of a read. Throws if no permit is spare for half a minute.
  void use_spare_permit(const std::function<void()>& query);

  /// Whether a key that came now would be behind one that has waited that long.
  [[nodiscard]] bool is_backed_up(const Tenant& tenant, Duration wait);
  /// Of `max_concurrency_total`, by the size of the group.
  void take_share();
  void retune(const SourceOptions& wanted);
  /// They stay valid after a `retune`.
  [[nodiscard]] const SourceOptions& options() const { return *options_; }
  [[nodiscard]] const local::Histogram& calls() const { return calls_; }
  void describe(SourceHealth& health) const;

  [[nodiscard]] bool is_closed() const noexcept { return closed_; }
  /// Fails the loads that wait, and cancels those that run.
  void begin_closing();
  /// Waits for those to return.
  void finish_closing() { workers_.close(); }

 private:
  using Budget = guard::Budget<Tenant, std::shared_ptr<local::Flight>>;

  /// Fails the flights that the warden refuses, and returns how many come before those.
  std::size_t screen(Tenant& tenant, Loader::FlightSpan flights);
  void enqueue(Tenant& tenant, Loader::Flights flights, guard::Rank rank);
  /// Watches the queue, gives up the lock, and starts that many workers.
  void release(std::unique_lock<std::mutex>& lock, std::size_t workers, Instant now);
  void in_background(const std::function<void()>& query, Instant insists, Instant gives_up);
  void give_permit_back(guard::Rank rank);
  void work();
  Loader::Flights run(Tenant& tenant, Loader::FlightSpan flights);
  void note_latency(Tenant& tenant, std::size_t keys, Duration took);
  void tend_queue();
  /// Takes out of a batch in the background the flights that a reader has come for.
  void move_up_needed(Budget::Batch& batch);
  void shed(Budget::Batch batch, const std::string& why);
  [[nodiscard]] detail::SharedError error(ErrorCode code, const std::string& what) const;

  std::string name_;
  local::Published<SourceOptions> options_;
  bool gathers_;
  Warden& warden_;
  const Surroundings& around_;
  Timers& timers_;

  mutable std::mutex mutex_;
  Budget budget_;
  guard::AdaptiveLimit limit_;
  std::size_t nodes_ = 0;
  Instant nodes_confirmed_ = 0;
  Instant watched_ = detail::never;
  std::atomic<bool> closed_{false};
  local::Histogram calls_;
  local::WorkerPool workers_;
};

}  // namespace levee::engine
