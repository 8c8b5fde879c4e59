#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include <levee/clock.hpp>

namespace levee::guard {

using detail::Instant;

/// Decides what a source is asked next, and what is shed. Keys wait in one line per cache and the
/// lines take turns, so keys that arrive while the source is busy leave together in one batch.
///
/// It has no threads, locks or clock of its own.
template <class Cache, class Job>
class Budget {
 public:
  struct Batch {
    Cache* cache = nullptr;
    std::vector<Job> jobs{};
    /// Of the job that had the longest left to wait.
    Instant deadline = 0;
  };

  struct Admission {
    /// The caller must start this many workers, each calling `next` until it gives nothing.
    std::size_t new_workers = 0;
    std::vector<Job> refused{};
  };

  Budget(std::size_t max_concurrency, std::size_t max_queue)
      : max_concurrency_(max_concurrency), max_queue_(max_queue) {}

  /// Queues jobs that may wait until `deadline`. What free workers will take at once is not held
  /// against the queue's limit.
  Admission admit(Cache& cache, std::vector<Job> jobs, Instant deadline) {
    const std::size_t limit =
        max_queue_ + std::min(SIZE_MAX - max_queue_, free_workers() * cache.max_batch());
    const std::size_t count = std::min(jobs.size(), limit - std::min(limit, waiting_));
    std::vector<Job> refused(jobs.begin() + static_cast<std::ptrdiff_t>(count), jobs.end());
    jobs.resize(count);
    enqueue({&cache, std::move(jobs), deadline});
    return {is_gathering_ && can_wait(workers_ - 1) ? 0 : add_workers(cache, count),
            std::move(refused)};
  }

  /// Queues jobs whatever the limit, such as those that a worker had to leave.
  void enqueue(Batch batch) {  // NOLINT(performance-unnecessary-value-param): its jobs are moved
    if (batch.jobs.empty()) return;
    auto line = std::ranges::find(lines_, batch.cache, &Line::cache);
    if (line == lines_.end()) line = lines_.insert(line, {batch.cache, {}});
    auto place = std::ranges::upper_bound(line->jobs, batch.deadline, {}, &Waiting::second);
    for (Job& job : batch.jobs)
      place = std::next(line->jobs.emplace(place, std::move(job), batch.deadline));
    waiting_ += batch.jobs.size();
  }

  /// How many workers the caller must start, to take that many jobs at once.
  std::size_t add_workers(const Cache& cache, std::size_t jobs) {
    return start(batches_for(cache, jobs));
  }

  [[nodiscard]] bool has_spare_permit() const { return free_workers() > 0 && lines_.empty(); }
  /// For a thread that does a job of its own. It must give the permit back.
  bool borrow_permit() {
    if (!has_spare_permit()) return false;
    ++workers_;
    return true;
  }
  /// Returns how many workers the caller must start, for jobs that have come meanwhile.
  std::size_t give_permit_back() {
    if (!lines_.empty()) return 1;
    --workers_;
    return 0;
  }

  /// Whether this worker should pause before `next`, so that the keys that trickle in meanwhile
  /// share a batch and do not each start a worker. If so, it must then call `end_gathering`.
  bool begin_gathering() {
    if (is_gathering_ || !can_wait(workers_ - 1)) return false;
    return is_gathering_ = true;
  }
  /// Returns how many workers the caller must start, for the batches beyond its own.
  std::size_t end_gathering() {
    is_gathering_ = false;
    for (const Line& line : lines_) gathered_ += batches_for(*line.cache, line.jobs.size());
    return gathered_ == 0 ? 0 : start(gathered_ - 1);
  }

  /// A worker's next batch. With none, the worker has given up its permit and must stop.
  std::optional<Batch> next() {
    if (lines_.empty() || (is_gathering_ && can_wait(workers_ - 2))) {
      gathered_ = 0;
      --workers_;
      return std::nullopt;
    }
    if (gathered_ > 0) --gathered_;
    Line& line = lines_.front();
    Batch batch = take(line, std::min(line.jobs.size(), line.cache->max_batch()));
    if (line.jobs.empty()) {
      lines_.pop_front();
    } else {
      lines_.splice(lines_.end(), lines_, lines_.begin());
    }
    return batch;
  }

  /// Removes the jobs whose deadlines have come.
  std::vector<Batch> shed(Instant now) {
    std::vector<Batch> overdue;
    for (Line& line : lines_) {
      const auto on_time = std::ranges::upper_bound(line.jobs, now, {}, &Waiting::second);
      const auto count = static_cast<std::size_t>(on_time - line.jobs.begin());
      if (count != 0) overdue.push_back(take(line, count));
    }
    lines_.remove_if([](const Line& line) { return line.jobs.empty(); });
    return overdue;
  }

  [[nodiscard]] Instant next_deadline() const {
    Instant earliest = detail::never;
    for (const Line& line : lines_) earliest = std::min(earliest, line.jobs.front().second);
    return earliest;
  }

 private:
  using Waiting = std::pair<Job, Instant>;
  struct Line {
    Cache* cache;
    std::deque<Waiting> jobs;
  };

  [[nodiscard]] std::size_t free_workers() const { return max_concurrency_ - workers_; }

  static std::size_t batches_for(const Cache& cache, std::size_t jobs) {
    const std::size_t size = cache.max_batch();
    return (jobs + size - 1) / size;
  }

  std::size_t start(std::size_t wanted) {
    const std::size_t started = std::min(wanted, free_workers());
    workers_ += started;
    return started;
  }

  /// Keys wait for company only while they fill no batch and other calls keep the source busy.
  [[nodiscard]] bool can_wait(std::size_t running) const {
    constexpr std::size_t busy = 2;
    return running >= busy && gathered_ == 0 && !lines_.empty() &&
           waiting_ < lines_.front().cache->max_batch();
  }

  Batch take(Line& line, std::size_t count) {
    Batch batch{.cache = line.cache};
    batch.jobs.reserve(count);
    for (; batch.jobs.size() < count; line.jobs.pop_front()) {
      batch.jobs.push_back(std::move(line.jobs.front().first));
      batch.deadline = line.jobs.front().second;
    }
    waiting_ -= count;
    return batch;
  }

  std::size_t max_concurrency_;
  std::size_t max_queue_;
  std::size_t workers_ = 0;
  std::size_t waiting_ = 0;
  bool is_gathering_ = false;
  /// Batches that have waited for company once, and must not again.
  std::size_t gathered_ = 0;
  std::list<Line> lines_;  // none is empty
};

}  // namespace levee::guard
