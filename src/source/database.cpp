#include "source/database.hpp"

#include <levee/error.hpp>

#include "source/sqlite/database.hpp"
#include "source/sqlite/url.hpp"

namespace levee::source {

std::unique_ptr<Database> open(const SourceOptions& options) {
  if (const auto path = sqlite::path_of(options.url)) return sqlite::open(*path, options);
  // The URL is not quoted, since it may hold a password.
  throw OptionError("url must be sqlite:PATH, such as sqlite:shop.db", {"url"});
}

}  // namespace levee::source
