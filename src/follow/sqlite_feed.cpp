#include "follow/sqlite_feed.hpp"

#include <exception>
#include <utility>

namespace levee::follow {

namespace sqlite = source::sqlite;

Feed::News SqliteFeed::poll() noexcept {
  try {
    const Observation now = observe();
    return std::exchange(last_, now) == now ? News::unchanged : News::changed;
  } catch (const std::exception&) {
    return News::unknown;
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
