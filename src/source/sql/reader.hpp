#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "source/sql/batch.hpp"
#include "source/sql/database.hpp"

namespace levee::source::sql {

/// Reads a `table` or a `query` by key, planning again when the schema changes. Any thread may use
/// it.
class Reader {
 public:
  Reader(Database& database, CacheOptions options, std::vector<key::Placeholder> placeholders,
         Shape shape)
      : database_(database),
        options_(std::move(options)),
        placeholders_(std::move(placeholders)),
        shape_(shape) {}

  /// Plans now, and returns the names of the result's columns. Throws OptionError or Unreachable.
  std::vector<std::string> check();
  /// Null until `check` or `read` has made one.
  [[nodiscard]] std::shared_ptr<const Plan> plan() const;
  /// Keys will come spelled for the plan's types, which therefore must not change.
  void fix_types() { fixed_types_ = plan()->placeholders; }

  /// As `Query::fetch`.
  std::vector<Answer> read(std::span<const key::Parts> keys, const Cancelled& cancelled);
  /// Answers every key, in as many trips as that takes.
  std::vector<Answer> read_all(std::span<const key::Parts> keys, const Cancelled& cancelled);

  [[nodiscard]] const CacheOptions& options() const { return options_; }
  [[nodiscard]] const char* setting() const { return options_.table.empty() ? "query" : "table"; }

 private:
  std::shared_ptr<const Plan> replan(Connection& connection);

  Database& database_;
  CacheOptions options_;
  std::vector<key::Placeholder> placeholders_;
  std::optional<std::vector<key::Placeholder>> fixed_types_;
  Shape shape_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace levee::source::sql
