#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "follow/changes.hpp"
#include "source/sql/reader.hpp"

namespace levee::engine {

class Source;

/// One way in which a followed table bears on a cache. If the watch has keys and there is no
/// lookup, they are the parts of the cache's key; if it has none, a change clears the cache.
struct Link {
  Source* source;
  follow::Watch watch{};
  /// It is the table that the cache reads, a row for each key.
  bool is_the_row = false;

  /// Finds the cache's keys from the watch's, and for each of their parts, the column that has it.
  std::unique_ptr<source::sql::Reader> lookup{};
  std::vector<std::size_t> lookup_columns{};

  /// Where a key column is loose, finds how the rows that match a key spell it.
  std::unique_ptr<source::sql::Reader> spellings{};

  [[nodiscard]] bool gives_parts() const { return !watch.keys.empty() && !lookup; }
};

/// What linking needs to know of a cache.
struct LinkRequest {
  const CacheOptions& options;
  Source& source;
  /// Null for an app's loader.
  source::Query* query;
  /// The placeholders. Empty names for a loader's key that has no pattern.
  std::vector<std::string> parts;
  /// Null for a name that is no source's.
  std::function<Source*(const std::string&)> find_source;
};

struct Links {
  std::vector<Link> links{};
  /// What must be granted first, and what else to change, a sentence each.
  std::vector<std::string> needs{};
  std::vector<std::string> advice{};
};

/// The followed sources that bear on it. This asks no database.
std::vector<Source*> feeds_of(const LinkRequest& cache);

/// Matches `table` and `depends_on` with the schemas. Throws OptionError or source::Unreachable.
Links make_links(const LinkRequest& cache);

}  // namespace levee::engine
