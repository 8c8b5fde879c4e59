#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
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
  };

  struct Admission {
    /// The caller must start this many workers, each calling `next` until it gives nothing.
    std::size_t new_workers = 0;
    std::vector<Job> refused{};
  };

  Budget(std::size_t max_concurrency, std::size_t max_queue)
      : max_concurrency_(max_concurrency), max_queue_(max_queue) {}

  /// Queues jobs that may wait until `deadline`. Deadlines never decrease.
  Admission admit(Cache& cache, std::vector<Job> jobs, Instant deadline) {
    const std::size_t count = std::min(jobs.size(), max_queue_ - waiting_);
    const auto first_refused = jobs.begin() + static_cast<std::ptrdiff_t>(count);
    Admission admission{.refused = {first_refused, jobs.end()}};
    if (count == 0) return admission;

    auto line = std::ranges::find(lines_, &cache, &Line::cache);
    if (line == lines_.end()) line = lines_.insert(line, {&cache, {}});
    std::for_each(jobs.begin(), first_refused,
                  [&](Job& job) { line->jobs.emplace_back(std::move(job), deadline); });
    waiting_ += count;

    const std::size_t batches = (count + cache.max_batch() - 1) / cache.max_batch();
    admission.new_workers = std::min(batches, max_concurrency_ - workers_);
    workers_ += admission.new_workers;
    return admission;
  }

  /// A worker's next batch. With none, the worker has given up its permit and must stop.
  std::optional<Batch> next() {
    if (lines_.empty()) {
      --workers_;
      return std::nullopt;
    }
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

  [[nodiscard]] std::optional<Instant> next_deadline() const {
    std::optional<Instant> earliest;
    for (const Line& line : lines_) {
      earliest = std::min(earliest.value_or(detail::never), line.jobs.front().second);
    }
    return earliest;
  }

 private:
  using Waiting = std::pair<Job, Instant>;
  struct Line {
    Cache* cache;
    std::deque<Waiting> jobs;
  };

  Batch take(Line& line, std::size_t count) {
    Batch batch{.cache = line.cache};
    batch.jobs.reserve(count);
    for (; batch.jobs.size() < count; line.jobs.pop_front()) {
      batch.jobs.push_back(std::move(line.jobs.front().first));
    }
    waiting_ -= count;
    return batch;
  }

  std::size_t max_concurrency_;
  std::size_t max_queue_;
  std::size_t workers_ = 0;
  std::size_t waiting_ = 0;
  std::list<Line> lines_;  // none is empty
};

}  // namespace levee::guard
