#include "follow/sqlite_feed.hpp"

#include <exception>
#include <thread>
#include <utility>

namespace levee::follow {

namespace sqlite = source::sqlite;

News SqliteFeed::poll() noexcept {
  if (std::exchange(should_rest_, true)) std::this_thread::sleep_for(poll_interval);
  // The answer says nothing of commits after the question was asked.
  const Instant asked = detail::read_clock(clock_);
  try {
    const Observation now = observe();
    return {.is_everything = std::exchange(last_, now) != now, .complete_as_of = asked};
  } catch (const sqlite::Failure& failure) {
    return {.outage = failure.code() == SQLITE_BUSY ? "" : failure.what()};
  } catch (const std::exception& error) {
    return {.outage = error.what()};
  }
}

SqliteFeed::Observation SqliteFeed::observe() {
  const sqlite::Reader::Visit visit(reader_, [] { return true; });
  sqlite::Connection& connection = visit.connection();
  const auto header = connection.header();
  return {.file = visit.stamp(),
          .header = header,
          .opening = reader_.openings(),
          .data_version = sqlite::is_wal(header)
                              ? connection.statement("pragma data_version").single_integer()
                              : 0};
}

}  // namespace levee::follow
