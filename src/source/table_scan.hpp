#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "source/database.hpp"

namespace levee::source {

/// Lists the keys of a `table`: in short steps if they are one unique integer, and otherwise in
/// one.
class TableScan {
 public:
  /// Throws OptionError or Unreachable.
  TableScan(Database& database, const std::string& table,
            std::span<const key::Placeholder> placeholders);

  /// One for each placeholder.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// A view or a row policy may gain rows with no commit, as when it reads the time.
  [[nodiscard]] bool is_plain() const { return is_plain_; }
  /// One query. Returns whether another is needed.
  bool step(const Cancelled& cancelled, const OnKey& on_key);

 private:
  Database& database_;
  std::vector<Column> columns_;
  std::string select_;
  bool is_plain_ = false;
  bool has_pages_ = false;
  std::optional<std::string> last_;
};

}  // namespace levee::source
