#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <list>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "guard/rate.hpp"

namespace levee::guard {

/// Keys of an earlier rank always go first.
enum class Rank : std::uint8_t { essential, normal, low, background };

/// Decides what a source is asked next, and what is shed. Keys wait in one line per cache and rank,
/// and the lines of a rank take turns, so keys that arrive while the source is busy leave together
/// in one batch. Work in the background takes at most half of the permits.
///
/// It has no threads, locks or clock of its own. Whatever returns a count of workers has given them
/// permits: the caller must start them, and each calls `next` until that gives nothing.
template <class Cache, class Job>
class Budget {
 public:
  struct Batch {
    Cache* cache = nullptr;
    Rank rank = Rank::normal;
    std::vector<Job> jobs{};
    /// Of the job that had the longest left to wait.
    Instant deadline = 0;
  };

  struct Admission {
    std::size_t new_workers = 0;
    std::vector<Job> refused{};
  };

  Budget(std::size_t max_concurrency, std::size_t max_queue, std::optional<Rate> rate = {})
      : most_(max_concurrency), adapted_(max_concurrency), max_queue_(max_queue), rate_(rate) {}

  /// The first is for essential keys. After raising either, call `resume`.
  void set_concurrency(std::size_t most, std::size_t adapted) {
    most_ = most;
    adapted_ = std::min(most, adapted);
  }
  void set_max_queue(std::size_t max_queue) { max_queue_ = max_queue; }
  void set_rate(std::optional<Rate> rate) { rate_ = rate; }
  [[nodiscard]] std::size_t concurrency() const { return adapted_; }
  [[nodiscard]] std::size_t workers() const { return workers_; }
  /// Of that rank and those before it.
  [[nodiscard]] std::size_t waiting(Rank rank = Rank::background) const {
    return std::reduce(waiting_.begin(), waiting_.begin() + static_cast<int>(rank) + 1);
  }

  /// What free workers will take at once is not held against the queue's limit.
  Admission admit(Batch batch, Instant now) {
    const Cache& cache = *batch.cache;
    const Rank rank = batch.rank;
    const std::size_t limit =
        max_queue_ + std::min(SIZE_MAX - max_queue_, room_for(rank, now) * cache.max_batch());
    const std::size_t count = std::min(batch.jobs.size(), limit - std::min(limit, waiting(rank)));
    std::vector<Job> refused(batch.jobs.begin() + static_cast<std::ptrdiff_t>(count),
                             batch.jobs.end());
    batch.jobs.resize(count);
    enqueue(std::move(batch));
    return {is_gathering_ && can_wait(workers_ - 1) ? 0 : start(batches_for(cache, count), now),
            std::move(refused)};
  }

  /// Ends the call of a batch that `next` gave, and queues again the jobs that are still in it.
  /// Returns the workers that are to help with those, if it `was_slow`.
  std::size_t finish(Batch batch, bool was_slow, Instant now) {
    if (batch.rank == Rank::background) --in_background_;
    const std::size_t wanted = was_slow ? batches_for(*batch.cache, batch.jobs.size()) : 0;
    enqueue(std::move(batch));
    return start(wanted, now);
  }

  /// Returns the workers for all that waits.
  std::size_t resume(Instant now) { return start(batches_waiting(), now); }

  [[nodiscard]] bool has_spare_permit(Rank rank, Instant now) const {
    return room_for(rank, now) > 0 && lines_.empty();
  }
  /// For a thread that makes one query of its own. It must give the permit back.
  bool borrow_permit(Rank rank, Instant now) {
    if (!has_spare_permit(rank, now)) return false;
    lend(rank, now);
    return true;
  }
  /// For work in the background that has waited too long. If there is no permit, the next one is
  /// held for it, so it must keep asking. Afterwards it must call `resume`.
  bool insist_on_permit(Instant now) {
    is_insisting_ = workers_ >= most_ || !has_background_room() || tokens(now) == 0;
    if (!is_insisting_) lend(Rank::background, now);
    return !is_insisting_;
  }
  /// Returns the workers for jobs that have come meanwhile.
  std::size_t give_permit_back(Rank rank, Instant now) {
    if (rank == Rank::background) --in_background_;
    --workers_;
    return start(1, now);
  }
  /// For a worker that makes a further call under its permit. Returns how many of the keys may go.
  std::size_t charge(const Cache& cache, std::size_t keys, Instant now) {
    if (!rate_) return keys;
    return cache.reads_sets() ? keys * rate_->take(1, now) : rate_->take(keys, now);
  }

  /// Whether this worker should pause before `next`, so that the keys that trickle in meanwhile
  /// share a batch and do not each start a worker. If so, it must then call `end_gathering`.
  bool begin_gathering() {
    if (is_gathering_ || !can_wait(workers_ - 1)) return false;
    return is_gathering_ = true;
  }
  /// Returns the workers for the batches beyond its own.
  std::size_t end_gathering(Instant now) {
    is_gathering_ = false;
    gathered_ += batches_waiting();
    return gathered_ == 0 ? 0 : start(gathered_ - 1, now);
  }

  /// A worker's next batch. With none, the worker has given up its permit and must stop.
  std::optional<Batch> next(Instant now) {
    const bool is_for_the_gatherer = is_gathering_ && can_wait(workers_ - 2);
    --workers_;
    if (lines_.empty() || is_for_the_gatherer || room_for(lines_.front().rank, now) == 0) {
      gathered_ = 0;
      return std::nullopt;
    }
    ++workers_;
    if (gathered_ > 0) --gathered_;
    Line& line = lines_.front();
    if (line.rank == Rank::background) ++in_background_;
    Batch batch =
        take(line, charge(*line.cache, std::min(line.jobs.size(), line.cache->max_batch()), now));
    if (line.jobs.empty()) {
      lines_.pop_front();
    } else {
      lines_.splice(end_of(line.rank), lines_, lines_.begin());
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

  /// Of the jobs of that rank and those before it.
  [[nodiscard]] Instant next_deadline(Rank rank = Rank::background) const {
    Instant earliest = detail::never;
    for (const Line& line : lines_) {
      if (line.rank <= rank) earliest = std::min(earliest, line.jobs.front().second);
    }
    return earliest;
  }
  /// When to call `shed` and `resume`.
  [[nodiscard]] Instant next_event(Instant now) const {
    const bool waits_for_rate = !lines_.empty() && tokens(now) == 0;
    return std::min(next_deadline(), waits_for_rate ? rate_->next(now) : detail::never);
  }

 private:
  using Waiting = std::pair<Job, Instant>;
  struct Line {
    Cache* cache;
    Rank rank;
    std::deque<Waiting> jobs{};
  };

  [[nodiscard]] std::size_t tokens(Instant now) const {
    return rate_ ? rate_->available(now) : SIZE_MAX;
  }
  [[nodiscard]] std::size_t background_share() const {
    return std::max<std::size_t>(1, adapted_ / 2);
  }
  [[nodiscard]] bool has_background_room() const { return in_background_ < background_share(); }

  /// How many more calls may begin now.
  [[nodiscard]] std::size_t room_for(Rank rank, Instant now) const {
    const auto below = [](std::size_t limit, std::size_t used) {
      return limit - std::min(limit, used);
    };
    if (is_insisting_ && has_background_room()) return 0;
    return std::min(
        {below(rank == Rank::essential ? most_ : adapted_, workers_), tokens(now),
         rank == Rank::background ? below(background_share(), in_background_) : SIZE_MAX});
  }

  std::size_t start(std::size_t wanted, Instant now) {
    const std::size_t started =
        lines_.empty() ? 0 : std::min(wanted, room_for(lines_.front().rank, now));
    workers_ += started;
    return started;
  }

  void lend(Rank rank, Instant now) {
    ++workers_;
    if (rank == Rank::background) ++in_background_;
    if (rate_) rate_->take(1, now);
  }

  static std::size_t batches_for(const Cache& cache, std::size_t jobs) {
    const std::size_t size = cache.max_batch();
    return (jobs + size - 1) / size;
  }
  [[nodiscard]] std::size_t batches_waiting() const {
    std::size_t batches = 0;
    for (const Line& line : lines_) batches += batches_for(*line.cache, line.jobs.size());
    return batches;
  }

  /// Keys wait for company only while they fill no batch and other calls keep the source busy.
  [[nodiscard]] bool can_wait(std::size_t running) const {
    constexpr std::size_t busy = 2;
    return running >= busy && gathered_ == 0 && !lines_.empty() &&
           waiting() < lines_.front().cache->max_batch();
  }

  auto end_of(Rank rank) {
    return std::ranges::find_if(lines_, [&](const Line& line) { return line.rank > rank; });
  }

  void enqueue(Batch batch) {  // NOLINT(performance-unnecessary-value-param): its jobs are moved
    if (batch.jobs.empty()) return;
    auto line = std::ranges::find_if(lines_, [&](const Line& each) {
      return each.cache == batch.cache && each.rank == batch.rank;
    });
    if (line == lines_.end()) line = lines_.insert(end_of(batch.rank), {batch.cache, batch.rank});
    auto place = std::ranges::upper_bound(line->jobs, batch.deadline, {}, &Waiting::second);
    for (Job& job : batch.jobs)
      place = std::next(line->jobs.emplace(place, std::move(job), batch.deadline));
    waiting_[static_cast<std::size_t>(batch.rank)] += batch.jobs.size();
  }

  Batch take(Line& line, std::size_t count) {
    Batch batch{line.cache, line.rank};
    batch.jobs.reserve(count);
    for (; batch.jobs.size() < count; line.jobs.pop_front()) {
      batch.jobs.push_back(std::move(line.jobs.front().first));
      batch.deadline = line.jobs.front().second;
    }
    waiting_[static_cast<std::size_t>(line.rank)] -= count;
    return batch;
  }

  std::size_t most_;
  std::size_t adapted_;
  std::size_t max_queue_;
  std::optional<Rate> rate_;
  std::size_t workers_ = 0;
  std::size_t in_background_ = 0;
  std::array<std::size_t, 4> waiting_{};
  bool is_insisting_ = false;
  bool is_gathering_ = false;
  /// Batches that have waited for company once, and must not again.
  std::size_t gathered_ = 0;
  std::list<Line> lines_;  // by rank, and none is empty
};

}  // namespace levee::guard
