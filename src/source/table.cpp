#include "source/table.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "key/pattern.hpp"
#include "source/row_json.hpp"
#include "text/names.hpp"
#include "text/numbers.hpp"

namespace levee::source {
namespace {

bool is_hex_digit(unsigned char c) { return std::isxdigit(c) != 0; }

bool is_canonical_uuid(std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, shape, [](char c, char wanted) {
    return wanted == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  });
}

}  // namespace

bool Column::could_hold(std::string_view part) const {
  switch (holds) {
    case Holds::integers:
      return key::canonical_integer(part).has_value();
    case Holds::numbers:
      return !std::isnan(text::read_number<double>(part).value_or(NAN));
    case Holds::bytes:
      return true;
    case Holds::uuids:
      return std::ranges::count_if(part, is_hex_digit) == 32 &&
             std::ranges::all_of(part, [](char c) {
               return c == '-' || is_hex_digit(static_cast<unsigned char>(c));
             });
    default:
      return json::is_utf8(part);
  }
}

bool Column::spells_alike(std::string_view part) const {
  if (holds == Holds::integers) return key::canonical_integer(part) == part;
  return holds != Holds::uuids || is_canonical_uuid(part);
}

const Column* Table::find(std::string_view column) const {
  const auto folded = [](const Column& each) { return text::lower(each.name); };
  auto found = std::ranges::find(columns, column, &Column::name);
  if (found == columns.end()) found = std::ranges::find(columns, text::lower(column), folded);
  if (found != columns.end()) return &*found;
  return row_id && row_id->name == text::lower(column) ? &*row_id : nullptr;
}

const Column& Table::column(std::string_view column, const char* setting) const {
  if (const Column* found = find(column)) return *found;
  std::vector<std::string_view> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  std::string hint = text::did_you_mean(column, names);
  if (hint.empty()) hint = fmt::format("; it has {}", fmt::join(names, ", "));
  throw OptionError(fmt::format("table '{}' has no column '{}'{}", name, column, hint), {setting});
}

bool Table::is_unique(std::span<const std::string> key) const {
  return std::ranges::any_of(unique_keys, [&](const std::vector<std::string>& unique) {
    return std::ranges::all_of(
        unique, [&](const std::string& part) { return std::ranges::count(key, part) > 0; });
  });
}

}  // namespace levee::source
