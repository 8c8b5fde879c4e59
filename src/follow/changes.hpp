#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "key/pattern.hpp"
#include "source/table.hpp"

namespace levee::follow {

/// A cache's interest in a table. A feed numbers its watches from 0.
struct Watch {
  /// As it was when the cache was set up.
  source::Table table;
  /// The columns whose values are wanted from each row that changes. With none, it is enough to
  /// know that some row did.
  std::vector<std::string> keys{};
  /// The other columns whose changes matter. Nothing for all.
  std::optional<std::set<std::string>> used{};
  /// Whether a NULL among the keys is reported, as `sql::null_argument`, rather than match nothing.
  bool takes_nulls = false;
};

/// What has changed under each watch. Where that is too much to list, it is the whole table.
class Changes {
 public:
  struct OfWatch {
    /// The values of its key columns, and whether some row has newly come to have them.
    std::map<key::Parts, bool> keys;
    bool is_whole = false;
    /// The table's definition may have changed too.
    bool is_reshaped = false;
    std::size_t bytes = 0;
  };

  void add(std::size_t watch, key::Parts key, bool is_arrival);
  void add_whole(std::size_t watch);
  void add_reshaped(std::size_t watch);
  void merge(Changes other);

  [[nodiscard]] bool is_whole(std::size_t watch) const;
  [[nodiscard]] bool empty() const { return by_watch_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] const std::map<std::size_t, OfWatch>& by_watch() const { return by_watch_; }

 private:
  std::map<std::size_t, OfWatch> by_watch_;
  std::size_t bytes_ = 0;
};

}  // namespace levee::follow
