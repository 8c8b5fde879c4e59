#include "source/sql/vendor.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "source/planning.hpp"
#include "text/names.hpp"

namespace levee::source::sql {
namespace {

std::optional<Table> find_as_written(const Vendor& vendor, Connection& connection,
                                     const std::string& name) {
  std::optional<Table> table = vendor.find_table(connection, "", name);
  const std::size_t dot = name.find('.');
  if (table || dot == std::string::npos) return table;
  return vendor.find_table(connection, name.substr(0, dot), name.substr(dot + 1));
}

}  // namespace

Table resolve_table(const Vendor& vendor, Connection& connection, const std::string& name,
                    const char* setting) {
  if (auto table = find_as_written(vendor, connection, name)) return std::move(*table);
  const std::vector<std::string> known = vendor.table_names(connection, true);
  if (std::ranges::count(known, text::lower(name), text::lower) == 1) {
    const std::string& spelled = *std::ranges::find(known, text::lower(name), text::lower);
    if (auto table = find_as_written(vendor, connection, spelled)) return std::move(*table);
  }
  const std::string grant = vendor.how_to_reveal(connection, name);
  if (grant.empty()) throw no_such_table(name, known, setting);
  throw OptionError(
      fmt::format("table '{}' does not exist, or Levee may not read it; if it exists, "
                  "run: {}",
                  name, grant),
      {setting});
}

ParameterType parameter_for(const Column& column) {
  if (column.holds == Column::Holds::integers) return ParameterType::integer;
  return column.holds == Column::Holds::bytes ? ParameterType::bytes : ParameterType::text;
}

}  // namespace levee::source::sql
