#include "config/upkeep.hpp"

#include <stdexcept>

#include "config/value.hpp"
#include "text/names.hpp"

namespace levee::config {
namespace {

Value value_of(const toml::node& node) {
  static const std::filesystem::path no_folder;
  return {node, no_folder};
}

std::optional<toml::date_time> date_time_of(const toml::node& node) {
  if (!node.is_string()) return node.value<toml::date_time>();
  const std::string text = value_of(node).text();
  if (text.size() > 64 || text.find_first_not_of("0123456789-+:.TtZz ") != std::string::npos)
    return std::nullopt;
  try {
    return toml::parse("at = " + text)["at"].value<toml::date_time>();
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::chrono::system_clock::time_point read_moment(const toml::node& node) {
  using namespace std::chrono;
  const std::optional<toml::date_time> moment = date_time_of(node);
  if (!moment || !moment->offset) {
    throw std::invalid_argument(
        "write a date and a time with seconds and its offset from UTC, such as "
        "2030-11-10T23:50:00+08:00");
  }
  const auto& [date, time, offset] = *moment;
  if (date.year < 1970 || date.year > 2200)
    throw std::invalid_argument("the year must be from 1970 to 2200");
  return sys_days(year(date.year) / date.month / date.day) + hours(time.hour) +
         minutes(time.minute - offset->minutes) + seconds(time.second);
}

}  // namespace

Warm read_warm(const toml::node& node) {
  if (node.is_array()) return {.keys = value_of(node).texts()};
  if (node.is_boolean()) return {.all = node.value_or(false)};
  const std::string text = node.is_string() ? value_of(node).text() : "";
  if (text::lower(text) == "all") return {.all = true};
  if (text.find_first_of(" \t\n") != std::string::npos) return {.query = text};
  throw std::invalid_argument(R"(write "all", a list of keys such as ["user:1"], or "select ...")");
}

TtlBy read_ttl_by(const toml::node& node) {
  const toml::table* const table = node.as_table();
  if (node.is_string() && !value_of(node).text().empty()) return {value_of(node).text()};
  const toml::table* const values =
      table != nullptr && table->size() == 1 ? table->begin()->second.as_table() : nullptr;
  if (values == nullptr || values->empty()) {
    throw std::invalid_argument(
        R"(write { COLUMN = { VALUE = "1h", ... } } for one column, or "COLUMN" for one that holds seconds)");
  }
  TtlBy rule{std::string(table->begin()->first.str())};
  for (const auto& [value, ttl] : *values)
    rule.values.emplace(value.str(), value_of(ttl).duration());
  return rule;
}

std::vector<std::chrono::system_clock::time_point> read_moments(const toml::node& node) {
  if (!node.is_array()) return {read_moment(node)};
  std::vector<std::chrono::system_clock::time_point> moments;
  for (const toml::node& each : *node.as_array()) moments.push_back(read_moment(each));
  return moments;
}

}  // namespace levee::config
