#include "source/sql/replicas.hpp"

#include <algorithm>
#include <exception>

#include <fmt/format.h>

namespace levee::source::sql {

Replicas::Replicas(Vendor& vendor, Pool& primary, const SourceOptions& options)
    : vendor_(vendor), primary_(primary), timeout_(options.timeout) {
  for (const std::string& url : options.replicas) {
    replicas_.emplace_back(vendor, ServerUrl::parse(url, "replicas"), options);
  }
}

bool Replicas::serve(const Cancelled& cancelled, const Pool::Work& work) {
  for (std::size_t tries = 0; tries < replicas_.size(); ++tries) {
    Replica& replica = replicas_[turn_++ % replicas_.size()];
    if (std::chrono::steady_clock::now() < replica.rests_until.load()) continue;
    try {
      return use(replica, primary_position(cancelled), cancelled, work);
    } catch (const Failure&) {
      replica.rests_until = std::chrono::steady_clock::now() + std::chrono::seconds(1);
      if (cancelled()) throw;
      return false;
    }
  }
  return false;
}

std::vector<std::string> Replicas::advice() {
  std::vector<std::string> advice;
  for (Replica& replica : replicas_) {
    try {
      const Cancelled late = after(inspection_time(timeout_));
      use(replica, primary_position(late), late, [](Connection&) {});
    } catch (const Failure& failure) {
      advice.push_back(fmt::format("loads go past the replica at {}: {}",
                                   replica.pool.url().place(), failure.what()));
    }
  }
  return advice;
}

bool Replicas::use(Replica& replica, const Vendor::Point& position, const Cancelled& cancelled,
                   const Pool::Work& work) {
  // A replica that is frozen must leave the primary time to answer.
  const Cancelled is_sluggish = after(timeout_ / 4);
  bool has_caught_up = false;
  const Cancelled should_stop = [&] { return cancelled() || (!has_caught_up && is_sluggish()); };
  replica.pool.use(should_stop, [&](Connection& connection) {
    const Vendor::Progress progress =
        vendor_.catch_up(connection, position, std::min(timeout_ / 8, Duration(50)));
    if (progress == Vendor::Progress::behind)
      throw Failure(Failure::Kind::other, "it is behind the primary, or no replica of it");
    has_caught_up = progress == Vendor::Progress::there;
    if (has_caught_up) work(connection);
  });
  return has_caught_up;
}

Vendor::Point Replicas::primary_position(const Cancelled& cancelled) {
  std::unique_lock lock(mutex_);
  const std::uint64_t too_early = readings_begun_;
  while (is_reading_ && last_reading_ <= too_early) {
    if (cancelled()) throw interruption();
    has_read_.wait_for(lock, cancellation_tick);
  }
  if (last_reading_ > too_early) return position_;

  is_reading_ = true;
  const std::uint64_t reading = ++readings_begun_;
  lock.unlock();
  Vendor::Point position;
  std::exception_ptr error;
  try {
    primary_.use(cancelled,
                 [&](Connection& connection) { position = vendor_.position(connection); });
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  is_reading_ = false;
  has_read_.notify_all();
  if (error) std::rethrow_exception(error);
  last_reading_ = reading;
  return position_ = position;
}

}  // namespace levee::source::sql
