#include "source/planning.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "source/row_json.hpp"
#include "text/names.hpp"

namespace levee::source {

std::string quote_with(char mark, std::string_view name) {
  std::string quoted(1, mark);
  for (const char c : name) quoted.append(c == mark ? 2 : 1, c);
  return quoted + mark;
}

OptionError no_such_table(std::string_view name, std::span<const std::string> known,
                          const char* setting) {
  return OptionError(
      fmt::format("the database has no table '{}'{}", name, text::did_you_mean(name, known)),
      {setting});
}

std::vector<Column> match_placeholders(const Table& table,
                                       std::vector<key::Placeholder>& placeholders) {
  std::vector<Column> columns;
  for (key::Placeholder& placeholder : placeholders) {
    const Column& column = columns.emplace_back(table.column(placeholder.name, "key"));
    if (column.holds == Column::Holds::integers) placeholder.type = key::PartType::integer;
    if (column.holds == Column::Holds::text && placeholder.type == key::PartType::integer) {
      throw OptionError(fmt::format("column '{0}' holds text, in which 007 is not 7; write {{{1}}} "
                                    "in place of {{{1}:int}}",
                                    column.name, placeholder.name),
                        {"key"});
    }
  }
  return columns;
}

void require_same_types(std::span<const key::Placeholder> now,
                        std::span<const key::Placeholder> at_start, std::string_view table) {
  // 007 arrives as 7, which a column that now holds text would not match.
  if (std::ranges::equal(now, at_start, {}, &key::Placeholder::type, &key::Placeholder::type))
    return;
  throw OptionError(fmt::format("a key column of '{}' changed type; restart Levee", table),
                    {"key"});
}

void match_parameters(std::span<const std::string> parameters,
                      std::span<const key::Placeholder> placeholders) {
  std::vector<std::string> expected;
  for (const key::Placeholder& placeholder : placeholders)
    expected.push_back(":" + placeholder.name);
  for (const std::string& name : parameters) {
    if (name.empty()) {
      throw OptionError("write each parameter as :name, after a placeholder in the key", {"query"});
    }
    if (std::ranges::count(placeholders, name, &key::Placeholder::name) == 0) {
      throw OptionError(fmt::format("the query uses :{0}, but the key has no {{{0}}}{1}", name,
                                    text::did_you_mean(":" + name, expected)),
                        {"query"});
    }
  }
  for (const auto& [name, type] : placeholders) {
    if (std::ranges::count(parameters, name) == 0) {
      throw OptionError(fmt::format("the key has {{{0}}}, but the query never uses :{0}", name),
                        {"query"});
    }
  }
}

std::vector<std::string> member_labels(std::span<const std::string> names, bool is_table) {
  const char* const setting = is_table ? "columns" : "query";
  std::set<std::string_view> seen;
  std::vector<std::string> labels;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) {
      throw OptionError(fmt::format("two columns are named '{}'; {}", name,
                                    is_table ? "list each once" : "rename one with AS"),
                        {setting});
    }
    std::string& label = labels.emplace_back(labels.empty() ? "{" : ",");
    if (!json::append_text(label, name)) {
      throw OptionError(fmt::format("the name of column {} is not UTF-8", labels.size()),
                        {setting});
    }
    label += ':';
  }
  if (labels.empty()) throw OptionError("it returns no columns", {setting});
  return labels;
}

std::vector<std::string> advise_on_key(const Table& table, const std::vector<std::string>& columns,
                                       Rows rows, bool scans, const Quote& quote,
                                       std::string_view how_to_index) {
  std::vector<std::string> advice;
  if (scans) {
    std::vector<std::string> quoted(columns.size());
    std::ranges::transform(columns, quoted.begin(), quote);
    advice.push_back(fmt::format(
        "no index serves the key, so each miss scans the table; run: CREATE INDEX {}{} ON {} ({});",
        how_to_index, quote(fmt::format("{}_by_{}", table.bare_name, fmt::join(columns, "_"))),
        table.id, fmt::join(quoted, ", ")));
  }
  if (rows == Rows::one && !table.is_unique(columns)) {
    advice.push_back(
        fmt::format("nothing makes ({}) unique, and a key with several rows fails; add a unique "
                    "index, or set rows = \"many\"",
                    fmt::join(columns, ", ")));
  }
  return advice;
}

}  // namespace levee::source
