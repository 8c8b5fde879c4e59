#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "source/database.hpp"
#include "source/sql/plan.hpp"

namespace levee::source::sql {

/// What is made of a key's rows.
enum class Shape : std::uint8_t {
  object,  ///< JSON of the only row
  array,   ///< JSON of them all
  keys,    ///< Their distinct values, as a key spells them
};

struct Answer {
  Fetched fetched{};
  std::set<key::Parts> keys{};
};

/// Reads keys in one trip: by one statement for them all where the plan allows, and else by a
/// pipeline of one for each. If they prove too slow or too large, only the first few are answered,
/// or none. Throws a Failure that concerns them all.
std::vector<Answer> read_batch(const Vendor& vendor, Connection& connection, const Plan& plan,
                               Shape shape, std::span<const key::Parts> keys, Duration timeout,
                               const Cancelled& cancelled);

/// The statement for `sql`, with its labels if the shape needs them. Throws OptionError or Failure.
Statement& statement_for(Connection& connection, const Plan& plan, const Sql& sql, Shape shape);

/// Spells a row as the parts of a key. False if it has a NULL.
bool read_key(const Statement& statement, std::span<const Value> values, key::Parts& parts);

}  // namespace levee::source::sql
