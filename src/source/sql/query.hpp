#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/sql/reader.hpp"

namespace levee::source::sql {

/// A table or a view that a cache reads.
struct TableUse {
  Table table;
  /// Nothing if it may use them all, and any that are added.
  std::optional<std::vector<std::string>> columns{};
};

class Query final : public source::Query {
 public:
  Query(Database& database, const CacheOptions& cache, key::Pattern pattern);

  [[nodiscard]] const key::Pattern& pattern() const override { return pattern_; }
  std::vector<Fetched> fetch(std::span<const key::Parts> keys, const Cancelled& cancelled) override;
  [[nodiscard]] bool reads_sets() const override {
    const auto plan = reader_.plan();
    return plan && plan->reads_sets;
  }
  std::vector<std::string> needs() override;
  std::vector<std::string> advice() override;

  /// All that it reads, also through views. Throws OptionError or Unreachable.
  std::vector<TableUse> uses();

 private:
  std::shared_ptr<const Plan> checked_plan();
  std::vector<std::string> own_functions(Connection& connection, const std::string& sql) const;

  Database& database_;
  key::Pattern pattern_;
  Reader reader_;
};

}  // namespace levee::source::sql
