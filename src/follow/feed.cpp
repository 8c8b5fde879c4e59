#include "follow/feed.hpp"

#include "follow/sqlite_feed.hpp"
#include "source/sqlite/url.hpp"

namespace levee::follow {

std::unique_ptr<Feed> open(const SourceOptions& options) {
  if (const auto path = source::sqlite::path_of(options.url)) {
    return std::make_unique<SqliteFeed>(*path);
  }
  return nullptr;
}

}  // namespace levee::follow
