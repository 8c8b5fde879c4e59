#include "source/table_scan.hpp"

#include <stdexcept>

#include <fmt/format.h>

#include "source/planning.hpp"

namespace levee::source {

TableScan::TableScan(Database& database, const std::string& table,
                     std::span<const key::Placeholder> placeholders)
    : database_(database) {
  const Table found = database.table(table, "table");
  std::vector<key::Placeholder> typed(placeholders.begin(), placeholders.end());
  columns_ = match_placeholders(found, typed);
  is_plain_ = !found.is_view && found.definition.empty();
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.push_back(database.quote(column.name));
  select_ = fmt::format("select {} from {}", fmt::join(names, ", "), found.id);
  // Only for integers is it sure that `>` and `order by` agree, and that no key falls between
  // pages.
  has_pages_ = columns_.size() == 1 && columns_[0].holds == Column::Holds::integers &&
               found.is_unique({&columns_[0].name, 1});
}

bool TableScan::step(const Cancelled& cancelled, const OnKey& on_key) {
  constexpr std::size_t page = 100'000;
  if (!has_pages_) {
    database_.scan(select_, cancelled, on_key);
    return false;
  }
  const std::optional<std::string> start = last_;
  std::size_t rows = 0;
  database_.scan(
      fmt::format("{0} where {1} {2} order by {1} limit {3}", select_,
                  database_.quote(columns_[0].name), start ? "> " + *start : "is not null", page),
      cancelled, [&](key::Parts& parts) {
        ++rows;
        if (auto integer = key::canonical_integer(parts[0])) last_ = std::move(integer);
        on_key(parts);
      });
  if (rows == page && last_ == start)
    throw std::runtime_error("the key column has too many values that are no integers");
  return rows == page;
}

}  // namespace levee::source
