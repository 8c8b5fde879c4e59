#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "source/sql/values.hpp"

namespace levee::source {

struct Column {
  /// What the column's declared type promises about its values.
  enum class Holds : std::uint8_t { integers, numbers, text, bytes, uuids, anything };

  std::string name;
  Holds holds = Holds::anything;
  /// Whether it has equal values that no rule of Levee's can tell are equal, as `Ada` and `ADA` are
  /// under a collation that ignores case.
  bool is_loose = false;
  /// As the database names it.
  std::string type{};
  /// How PostgreSQL gives its values.
  sql::Format format{};
  /// How MySQL stores them: its place in the row, from 0, and its character set.
  std::size_t position = 0;
  std::string charset{};
  bool is_generated = false;
  bool is_readable = true;
  bool leads_an_index = false;

  /// False if no value of the column can equal this part of a key.
  [[nodiscard]] bool could_hold(std::string_view part) const;
  /// False if the database would spell this part in another way, as it does `042`.
  [[nodiscard]] bool spells_alike(std::string_view part) const;
};

/// A table or a view, with its names as the database spells them.
struct Table {
  /// As a configuration names it: with its schema only if it needs that to be found.
  std::string name;
  /// As a statement names it: quoted, and with any schema.
  std::string id;
  std::string schema{};
  std::string bare_name{};
  bool is_view = false;
  /// A view's query or a table's row policies, which may use any column of any table.
  std::string definition{};
  std::vector<Column> columns{};
  /// A number for each row that is not among `columns`, such as SQLite's rowid.
  std::optional<Column> row_id{};
  std::vector<std::string> primary_key{};
  /// Each set of columns that no two rows share: the primary key first, `row_id` last.
  std::vector<std::vector<std::string>> unique_keys{};
  /// MySQL's storage engine.
  std::string engine{};
  /// MariaDB keeps its old rows, and logs a delete as an update.
  bool is_versioned = false;
  /// The statements that would let Levee read it.
  std::string grant{};

  /// The column of that name, in any case if none has it exactly.
  [[nodiscard]] const Column* find(std::string_view column) const;
  /// Throws OptionError naming `setting` if there is none.
  [[nodiscard]] const Column& column(std::string_view column, const char* setting) const;
  [[nodiscard]] bool is_unique(std::span<const std::string> key) const;
};

}  // namespace levee::source
