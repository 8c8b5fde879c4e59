#include "local/flight.hpp"

#include <algorithm>

namespace levee::local {

void Read::answer(std::size_t position, Outcome outcome) {
  std::unique_lock lock(mutex_);
  if (remaining_ == 0) return;
  if (outcome.is_stale && !takes_stand_ins_) outcome = {.error = std::move(outcome.error)};
  if (outcome.is_stale) outcome.error = nullptr;
  if (outcome.entry && room_ == 0) outcome = {.is_withheld = true};
  if (outcome.entry) room_ -= std::min<std::size_t>(room_, outcome.entry->weight());
  if (outcome.is_stale) {
    detail::Tallies& tallies = space_.tallies(detail::this_thread());
    (outcome.tier == Tier::fallback ? tallies.fallback_reads : tallies.stale_reads).add();
  }
  outcomes_[position] = std::move(outcome);
  answered_[position] = true;
  if (--remaining_ == 0) end(std::move(lock));
}

void Read::give_up(const detail::SharedError& error) {
  std::unique_lock lock(mutex_);
  if (std::exchange(remaining_, 0) == 0) return;
  for (std::size_t position = 0; position < outcomes_.size(); ++position) {
    if (!answered_[position]) outcomes_[position].error = error;
  }
  end(std::move(lock));
}

void Read::at_end(std::function<void()> cleanup) {
  const std::lock_guard lock(mutex_);
  cleanup_ = std::move(cleanup);
}

void Read::end(std::unique_lock<std::mutex> lock) {
  const std::function<void()> cleanup = std::exchange(cleanup_, nullptr);
  lock.unlock();
  if (cleanup) cleanup();
  if (waits_ != nullptr) waits_->add_since(start_);
  std::exchange(done_, nullptr)(std::move(outcomes_));
}

bool Flight::start() noexcept {
  std::thread::id nobody;
  return !finished_ && runner_.compare_exchange_strong(nobody, std::this_thread::get_id());
}

void Flight::take_readers_while(std::shared_ptr<const detail::Tags> tags) {
  const std::lock_guard lock(mutex_);
  tags_ = std::move(tags);
  has_terms_ = true;
}

bool Flight::takes_readers(detail::Instant now) const {
  if (now >= closes_) return false;
  if (!has_terms_) return true;
  const std::lock_guard lock(mutex_);
  return tags_ && detail::are_valid(*tags_);
}

void Flight::forbid_reentry() const {
  if (runner_.load() != std::this_thread::get_id()) return;
  throw Error(ErrorCode::reentrant, kind_ == Kind::load
                                        ? "a loader read the key that it is loading"
                                        : "a compute function used the key that it is computing");
}

void Flight::subscribe(std::shared_ptr<Read> read, std::size_t position) {
  std::unique_lock lock(mutex_);
  if (!finished_) {
    readers_.emplace_back(std::move(read), position);
    return;
  }
  lock.unlock();
  read->answer(position, outcome_);
}

void Flight::release_readers(const std::function<std::optional<Outcome>()>& find) {
  std::unique_lock lock(mutex_);
  const auto leaving = std::ranges::partition(
      readers_, [](const auto& reader) { return !reader.first->takes_stand_ins(); });
  const Readers readers(leaving.begin(), leaving.end());
  readers_.erase(leaving.begin(), leaving.end());
  lock.unlock();
  const std::optional<Outcome> outcome = find();
  for (const auto& [read, position] : readers)
    outcome ? read->answer(position, *outcome) : subscribe(read, position);
}

void Flight::finish(const Outcome& outcome) {
  std::unique_lock lock(mutex_);
  if (finished_) return;
  outcome_ = outcome;
  finished_ = true;
  const auto readers = std::exchange(readers_, {});
  lock.unlock();

  if (basis_ && !delays_next_refresh) basis_->end_refresh();
  if (kind_ == Kind::compute) finished_.notify_all();
  for (const auto& [read, position] : readers) read->answer(position, outcome);
}

}  // namespace levee::local
