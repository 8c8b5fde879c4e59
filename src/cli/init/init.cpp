#include <algorithm>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "cli/commands.hpp"
#include "cli/init/cache_writer.hpp"
#include "cli/init/toml.hpp"
#include "follow/feed.hpp"
#include "source/sqlite/url.hpp"
#include "source/url.hpp"

namespace levee::cli {
namespace {

constexpr const char* outage_settings =
    R"(# When the database is down or over its budget, a miss fails. Any cache can trade truth for an answer:
# stale_if_error = "5m"  # serves a value for this long past its life, so it may be that out of date
# fallback = "{}"        # failing that serves this, even for a key that has no row; GET cannot tell
)";

/// The database, and how the configuration will name it.
struct Target {
  SourceOptions options;
  std::string name;
  /// For messages.
  std::string title;
  std::string url_setting;
};

Target file_target(const std::string& database) {
  // Absolute, so that the output works wherever it is saved.
  const auto file = std::filesystem::absolute(source::sqlite::path_of(database).value_or(database));
  const std::string url = std::string(source::sqlite::scheme) + file.string();
  return {{.url = url},
          bare(file.stem().string(), "database"),
          file.string(),
          fmt::format("url = {}\n", toml_string(url))};
}

Target server_target(const std::string& url) {
  const auto parsed = source::ServerUrl::parse(url);
  Target target{{.url = url, .follow = true},
                bare(parsed.database, "database"),
                "the database at " + parsed.place(),
                ""};
  std::string variable = target.name + "_PASSWORD";
  std::ranges::transform(variable, variable.begin(),
                         [](unsigned char c) { return std::toupper(c); });
  if (std::isdigit(static_cast<unsigned char>(variable[0])) != 0) variable.insert(0, "DB_");

  const auto unquoted = [](const std::string& text) {
    const std::string quoted = toml_string(text);
    return quoted.substr(1, quoted.size() - 2);
  };
  std::string written;
  std::size_t copied = 0;
  for (const auto& [start, size] : parsed.secrets) {
    if (copied > 0) variable += "_2";
    written += fmt::format("{}${{{}}}", unquoted(url.substr(copied, start - copied)), variable);
    target.url_setting += comment(fmt::format("Set {} in Levee's environment.", variable));
    copied = start + size;
  }
  target.url_setting += fmt::format("url = \"{}{}\"\n", written, unquoted(url.substr(copied)));
  return target;
}

Target target_of(const std::string& database) {
  const bool is_url =
      database.find("://") != std::string::npos && !source::sqlite::path_of(database);
  // libpq has a form with keywords, which as a path would be quoted in an error.
  if (database.empty() || (!is_url && database.find("password=") != std::string::npos) ||
      (is_url && !source::is_server(source::find_kind(database)))) {
    throw OptionError("the database must be a SQLite file, or a postgresql:// or mysql:// URL");
  }
  return is_url ? server_target(database) : file_target(database);
}

std::vector<source::Table> chosen_tables(source::Database& database, const Names& names) {
  std::vector<source::Table> tables =
      names.empty() ? database.tables() : std::vector<source::Table>();
  for (const std::string& name : names) {
    source::Table table = database.table(name, "table");
    if (std::ranges::count(tables, table.id, &source::Table::id) == 0)
      tables.push_back(std::move(table));
  }
  // A table whose name has to change must not take the keys of one whose name does not.
  std::ranges::sort(tables, {}, [](const source::Table& table) {
    return std::pair(table.name.find(':') != std::string::npos, table.name);
  });
  return tables;
}

std::string follow_setting(const Target& target, source::Database& database,
                           const std::vector<follow::Watch>& watches) {
  if (!target.options.follow) return "";
  const Names needs =
      follow::open(target.options, database, nullptr, [] { return false; })->review(watches).needs;
  if (needs.empty()) return "follow = true\n";
  std::string text = comment(
      "Changes will show only within ttl. To have commits invalidate the caches, mend these and "
      "set follow = true:");
  for (const std::string& need : needs) text += comment("  - " + need);
  return text + "follow = false\n";
}

}  // namespace

void init(const InitOptions& options) {
  const Target target = target_of(options.database);
  const auto database = source::open(target.options);
  CacheWriter writer(*database, target.name);
  std::string sections;
  std::string left_out;
  for (const source::Table& table : chosen_tables(*database, options.tables)) {
    try {
      sections += '\n' + writer.section(table);
    } catch (const source::Unreachable&) {
      throw;
    } catch (const OptionError& error) {
      if (!options.tables.empty())
        throw OptionError(fmt::format("table '{}': {}", table.name, error.what()));
      const std::string why = error.what();
      left_out += comment(
          fmt::format("Left out table '{}': {}{}", table.name, why, why.ends_with(';') ? "" : "."));
    }
  }
  if (!left_out.empty()) left_out.insert(0, "\n");
  if (sections.empty()) {
    throw OptionError(fmt::format("{} has no table to cache{}", target.title,
                                  left_out.substr(0, left_out.size() - 1)));
  }
  fmt::print(
      "# Edit this as you like, then run `levee check` and `levee "
      "serve`.\n\n[source.{}]\n{}{}{}{}{}",
      target.name, target.url_setting, follow_setting(target, *database, writer.watches()),
      sections, outage_settings, left_out);
}

}  // namespace levee::cli
