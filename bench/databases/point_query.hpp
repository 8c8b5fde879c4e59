#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "databases/database.hpp"

namespace levee::bench {

/// What an app does on a miss: a prepared query for one row, on a connection of its own.
class PointQuery {
 public:
  static std::unique_ptr<PointQuery> open(const Database& database, const Table& table);

  PointQuery() = default;
  PointQuery(const PointQuery&) = delete;
  PointQuery& operator=(const PointQuery&) = delete;
  virtual ~PointQuery() = default;

  /// The row's JSON, as Levee writes it.
  virtual std::string get(std::int64_t row) = 0;
};

}  // namespace levee::bench
