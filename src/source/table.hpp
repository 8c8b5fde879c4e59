#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace levee::source {

struct Column {
  /// What the column's declared type promises about its values.
  enum class Holds : std::uint8_t { integers, text, anything };

  std::string name;
  Holds holds = Holds::anything;
};

/// A table or a view, with its names as the database spells them.
struct Table {
  std::string name;
  bool is_view = false;
  std::vector<Column> columns{};
  /// A number for each row that is not among `columns`, such as SQLite's rowid.
  std::optional<Column> row_id{};
  std::vector<std::string> primary_key{};
  /// Each set of columns that no two rows share: the primary key first, `row_id` last.
  std::vector<std::vector<std::string>> unique_keys{};
};

}  // namespace levee::source
