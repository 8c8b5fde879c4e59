#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "key/pattern.hpp"
#include "source/sqlite/connection.hpp"
#include "source/table.hpp"

namespace levee::source::sqlite {

/// How to read one cache's keys under one version of the schema.
struct Plan {
  /// How a part of the key reaches the statement.
  struct Input {
    enum class As : std::uint8_t {
      integer,
      text,
      // A column can mix storage classes, which never compare equal, so each gets a parameter.
      text_or_bytes,
      any_value,  ///< as text, as bytes and as a number
    };

    As as;
    int parameter;
    /// The table's column that the part is compared with.
    std::string column{};
    /// Where the result repeats that column, if rows can match a part that they spell differently.
    std::optional<int> echo{};
  };

  /// A member of the row's JSON object.
  struct Output {
    enum class Declared : std::uint8_t { other, boolean, json };

    std::string name;
    /// What precedes the value, such as `,"name":`.
    std::string label;
    Declared declared;
  };

  key::Pattern pattern;
  Rows rows;
  std::optional<Table> table{};
  std::string sql{};
  std::vector<Input> inputs{};  // one for each placeholder
  std::vector<Output> outputs{};
};

/// Throws OptionError naming the setting that does not fit the database, or Failure.
Plan make_plan(Connection& connection, const CacheOptions& cache, key::Pattern pattern);

}  // namespace levee::source::sqlite
