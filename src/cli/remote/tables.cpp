#include "cli/remote/tables.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "config/units.hpp"
#include "text/printable.hpp"

namespace levee::cli {

using text::Json;

void print_table(const Row& headings, const std::vector<Row>& rows) {
  // One long key must not push every row's other columns away.
  constexpr std::size_t widest = 60;
  std::vector<Row> lines = rows;
  if (!headings.empty()) {
    lines.insert(lines.begin(), headings);
    for (std::string& heading : lines[0]) std::erase(heading, '>');
  }
  std::vector<std::size_t> widths;
  for (Row& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size(); ++i) {
      line[i] = text::printable(line[i]);
      widths[i] = std::clamp(line[i].size(), widths[i], widest);
    }
  }
  for (const Row& line : lines) {
    std::string shown;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const bool is_a_number = i < headings.size() && headings[i].starts_with('>');
      shown += is_a_number ? fmt::format("{:>{}}  ", line[i], widths[i])
                           : fmt::format("{:<{}}  ", line[i], widths[i]);
    }
    fmt::print("{}\n", shown.substr(0, shown.find_last_not_of(' ') + 1));
  }
}

void print_line(const std::string& line) { fmt::print("{}\n", text::printable(line)); }

std::string as_text(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  return value.is_null() ? "-" : value.get<std::string>();
}

std::string as_count(const Json& number) {
  if (number.is_null()) return "-";
  std::string digits = fmt::format("{:.0f}", number.get<double>());
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string as_percent(const Json& share) {
  // Down, so that 100% means all.
  return share.is_null()
             ? "-"
             : fmt::format("{:.1f}%", std::floor(1000 * share.get<double>() + 1e-9) / 10);
}

std::string as_size(const Json& bytes) {
  return bytes.is_null() ? "-" : config::format_size(bytes.get<std::size_t>());
}

std::string as_span(const Json& milliseconds) {
  if (milliseconds.is_null()) return "-";
  const auto all = milliseconds.get<std::int64_t>();
  const std::int64_t seconds = all / 1000;
  if (all < 1000) return fmt::format("{}ms", all);
  if (seconds < 60) return fmt::format("{:.3g}s", static_cast<double>(all) / 1000);
  if (seconds < 3600) return fmt::format("{}m{}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{}m", seconds / 3600, seconds / 60 % 60);
}

}  // namespace levee::cli
