#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "source/sql/vendor.hpp"

namespace levee::source::sql {

/// How to read a cache's keys under one version of the schema.
struct Plan {
  /// With their columns' types, under `table`.
  std::vector<key::Placeholder> placeholders;
  /// Reads one key.
  Sql lone{};
  /// For each of its parameters, the part of the key that it takes.
  std::vector<std::size_t> parts{};
  /// What must be granted before it can run.
  std::vector<std::string> needs{};

  // The rest is for a `table`, whose statements repeat the key's columns after the value's.
  std::optional<Table> table{};
  std::vector<Column> key{};
  /// Whether one statement can read many keys: `select`, a condition and `order`.
  bool reads_sets = false;
  std::string select{};
  std::string order{};

  [[nodiscard]] std::vector<std::string> key_names() const;
  /// False if no row can have the key, so that there is no need to ask.
  [[nodiscard]] bool could_find(const key::Parts& parts_of_key) const;
};

/// Throws OptionError naming the setting that does not fit the database, or Failure.
Plan make_plan(const Vendor& vendor, Connection& connection, const CacheOptions& cache,
               std::span<const key::Placeholder> placeholders);

/// The sentence that asks for a table's grant.
std::string need_to_read(const Table& table);

}  // namespace levee::source::sql
