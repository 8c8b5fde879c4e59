#include "follow/feed.hpp"

#include <utility>

#include "follow/mysql/session.hpp"
#include "follow/postgres/session.hpp"
#include "follow/sqlite_feed.hpp"
#include "follow/stream_feed.hpp"
#include "source/sqlite/url.hpp"
#include "source/url.hpp"

namespace levee::follow {

bool is_followed(const SourceOptions& options) {
  return options.follow.value_or(source::sqlite::path_of(options.url).has_value());
}

std::unique_ptr<Feed> open(const SourceOptions& options, source::Database& database,
                           const Clock* clock, source::Cancelled stopped) {
  if (const auto path = source::sqlite::path_of(options.url)) {
    return std::make_unique<SqliteFeed>(*path, clock);
  }
  const bool is_postgres = source::kind_of(options.url) == source::Kind::postgres;
  return std::make_unique<StreamFeed>(is_postgres ? postgres::protocol : mysql::protocol,
                                      static_cast<source::sql::Database&>(database), clock,
                                      std::move(stopped));
}

}  // namespace levee::follow
