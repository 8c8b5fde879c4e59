#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "cli/commands.hpp"
#include "cli/secrets.hpp"
#include "config/environment.hpp"
#include "source/database.hpp"
#include "source/row_json.hpp"
#include "source/sqlite/url.hpp"
#include "text/names.hpp"

namespace levee::cli {
namespace {

using Names = std::vector<std::string>;

std::string replaced(std::string text, char from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, 1, to);
  }
  return text;
}

/// A TOML string that a configuration reads back as `text`.
std::string toml_string(const std::string& text) {
  // TOML takes JSON's escapes, and needs one more.
  std::string json;
  if (!source::json::append_text(json, config::escape(text))) {
    throw OptionError("a name is not UTF-8");
  }
  return replaced(json, '\x7F', "\\u007f");
}

Names toml_strings(Names names) {
  for (std::string& name : names) name = toml_string(name);
  return names;
}

/// A name that needs no quotes in a TOML header.
std::string bare(std::string_view name, std::string_view fallback) {
  std::string result = text::lower(name);
  std::ranges::replace_if(result, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return result.find_first_not_of('_') == std::string::npos ? std::string(fallback) : result;
}

/// Hands out each name once, numbering those that come again.
class NameClaims {
 public:
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    for (int n = 2; !taken_.insert(name).second; ++n) name = fmt::format("{}_{}", wanted, n);
    return name;
  }

 private:
  std::set<std::string> taken_;
};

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
    const bool may_hold_colons =
        column != table.columns.end() && column->holds != source::Column::Holds::integers;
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

/// Writes the `[cache.NAME]` sections of one source.
class CacheWriter {
 public:
  CacheWriter(source::Database& database, std::string source)
      : database_(database), source_(std::move(source)) {}

  /// Throws OptionError, saying why the table cannot be cached.
  std::string section(const source::Table& table) {
    if (table.name.empty()) throw OptionError("it has no name");
    const Names& key = key_columns(table);
    // Distinct prefixes without a colon cannot overlap.
    const std::string prefix = prefixes_.claim(replaced(text::lower(table.name), ':', "_"));
    CacheOptions cache{.key = key_pattern(prefix, table, key), .table = table.name};
    Names secrets;
    for (const source::Column& column : table.columns) {
      (looks_secret(column.name) ? secrets : cache.columns).push_back(column.name);
    }
    if (cache.columns.empty()) throw OptionError("all its columns look secret");
    database_.prepare(cache, key::Pattern(cache.key));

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
    return text + columns_setting(cache.columns);
  }

 private:
  source::Database& database_;
  std::string source_;
  NameClaims names_;
  NameClaims prefixes_;
};

/// Text that is safe inside a TOML comment.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  return text;
}

/// Absolute, so that the output works wherever it is saved.
std::filesystem::path file_of(const std::string& database) {
  const auto path = source::sqlite::path_of(database);
  if (database.empty() || (!path && database.find("://") != std::string::npos)) {
    throw OptionError("the database must be a SQLite file, or sqlite:PATH");
  }
  return std::filesystem::absolute(path.value_or(database));
}

}  // namespace

void init(const std::string& database) {
  const std::filesystem::path file = file_of(database);
  const std::string url = std::string(source::sqlite::scheme) + file.string();
  const std::string source_name = bare(file.stem().string(), "database");
  const auto opened = source::open({.url = url});

  // A table whose name has to change must not take the keys of one whose name does not.
  std::vector<source::Table> tables = opened->tables();
  std::ranges::sort(tables, {}, [](const source::Table& table) {
    return std::pair(table.name.find(':') != std::string::npos, table.name);
  });

  CacheWriter writer(*opened, source_name);
  std::string sections;
  std::string left_out;
  for (const source::Table& table : tables) {
    try {
      sections += '\n' + writer.section(table);
    } catch (const OptionError& error) {
      left_out +=
          '\n' + printable(fmt::format("# Left out table '{}': {}.", table.name, error.what()));
    }
  }
  if (sections.empty()) {
    throw OptionError(fmt::format("{} has no table to cache{}", file.string(), left_out));
  }
  fmt::print(
      "# Edit this as you like, then run `levee check` and `levee serve`.\n\n"
      "[source.{}]\nurl = {}\n{}{}{}",
      source_name, toml_string(url), sections, left_out, left_out.empty() ? "" : "\n");
}

}  // namespace levee::cli
