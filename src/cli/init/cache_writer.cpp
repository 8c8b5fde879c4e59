#include "cli/init/cache_writer.hpp"

#include <algorithm>

#include "cli/init/secrets.hpp"
#include "cli/init/toml.hpp"
#include "source/sql/query.hpp"
#include "text/names.hpp"

namespace levee::cli {
namespace {

/// The primary key, or else the first other unique key whose columns can be placeholders.
const Names& key_columns(const source::Table& table) {
  const auto fits = [](const std::string& column) {
    return !column.empty() && column.find_first_of("{}:") == std::string::npos &&
           !column.ends_with("...");
  };
  for (const Names& key : table.unique_keys) {
    if (std::ranges::all_of(key, fits)) return key;
  }
  throw OptionError("no key of it can be written as placeholders; cache it with a query");
}

std::string key_pattern(const std::string& prefix, const source::Table& table, const Names& key) {
  std::string pattern = replaced(replaced(prefix, '{', "{{"), '}', "}}");
  for (const std::string& name : key) {
    const auto column = std::ranges::find(table.columns, name, &source::Column::name);
    const bool may_hold_colons = column != table.columns.end() &&
                                 column->holds != source::Column::Holds::integers &&
                                 column->holds != source::Column::Holds::uuids;
    pattern += fmt::format(":{{{}{}}}", name, may_hold_colons && name == key.back() ? "..." : "");
  }
  return pattern;
}

std::string columns_setting(const Names& columns) {
  constexpr std::size_t width = 100;
  std::string lines = "columns = [";
  std::size_t line_start = 0;
  for (const std::string& column : toml_strings(columns)) {
    if (lines.back() == ',') {
      const bool fits = lines.size() - line_start + column.size() + 2 <= width;
      if (!fits) line_start = lines.size() + 1;
      lines += fits ? " " : "\n           ";
    }
    lines += column + ',';
  }
  lines.back() = ']';
  return lines + '\n';
}

}  // namespace

std::string CacheWriter::section(const source::Table& table) {
  if (table.name.empty()) throw OptionError("it has no name");
  Names key = key_columns(table);
  // A time has colons, which only the last part of a key can.
  const auto is_time = [&](const std::string& name) {
    return table.find(name)->type.find("time") != std::string::npos;
  };
  Names times;
  std::ranges::copy_if(key, std::back_inserter(times), is_time);
  std::erase_if(key, is_time);
  key.insert(key.end(), times.begin(), times.end());
  // Distinct prefixes without a colon cannot overlap.
  const std::string prefix = prefixes_.claim(replaced(text::lower(table.name), ':', "_"));
  CacheOptions cache{.key = key_pattern(prefix, table, key), .table = table.name};
  Names secrets;
  for (const source::Column& column : table.columns) {
    if (!column.is_readable) continue;
    (looks_secret(column.name) ? secrets : cache.columns).push_back(column.name);
  }
  if (cache.columns.empty() && !secrets.empty()) throw OptionError("all its columns look secret");
  const auto query = database_.prepare(cache, key::Pattern(cache.key));
  const Names needs = query->needs();
  if (!needs.empty()) throw OptionError(needs.front());
  std::string dependencies;
  auto* const on_server = dynamic_cast<source::sql::Query*>(query.get());
  for (const auto& use :
       on_server != nullptr ? on_server->uses() : std::vector<source::sql::TableUse>()) {
    if (use.table.is_view || use.table.id == table.id) continue;
    dependencies += fmt::format("depends_on.{} = \"all\"  # its row policy reads this\n",
                                toml_string(use.table.name));
    watches_.push_back({use.table});
  }
  watches_.push_back({table, key});

  std::string text = fmt::format("[cache.{}]\n", names_.claim(bare(table.name, "table")));
  if (table.row_id && key.front() == table.row_id->name) {
    text += "# The table has no key to use, so rows go by a number that VACUUM may change.\n";
  }
  text += fmt::format("key = {}\nsource = {}\ntable = {}\n", toml_string(cache.key),
                      toml_string(source_), toml_string(table.name));
  if (!secrets.empty()) {
    text += fmt::format("# Left out, as they look secret: {}\n",
                        fmt::join(toml_strings(secrets), ", "));
  }
  return text + columns_setting(cache.columns) + dependencies;
}

}  // namespace levee::cli
