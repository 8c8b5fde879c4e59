#include "engine/links.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "engine/source.hpp"
#include "source/sql/query.hpp"
#include "text/names.hpp"

namespace levee::engine {
namespace {

namespace sql = source::sql;
using source::Column;
using source::Table;

/// The source that an entry of `depends_on` names, and the table within it.
std::pair<Source*, std::string> split_name(const LinkRequest& cache, const std::string& name) {
  const std::size_t dot = name.find('.');
  Source* const other = dot == std::string::npos ? nullptr : cache.find_source(name.substr(0, dot));
  return other != nullptr ? std::pair(other, name.substr(dot + 1)) : std::pair(&cache.source, name);
}

key::Placeholder placeholder_for(std::string name, const Column& column) {
  return {std::move(name),
          column.holds == Column::Holds::integers ? key::PartType::integer : key::PartType::rest};
}

class Linker {
 public:
  explicit Linker(const LinkRequest& cache) : cache_(cache) {}

  Links link() && {
    const Source& own = cache_.source;
    if (own.server() != nullptr && cache_.query != nullptr && own.follower() != nullptr) {
      uses_ = static_cast<sql::Query*>(cache_.query)->uses();
    }
    for (const auto& [name, dependency] : cache_.options.depends_on) {
      try {
        add_dependency(name, dependency);
      } catch (const source::Unreachable&) {
        throw;
      } catch (const OptionError& error) {
        throw OptionError(fmt::format("depends_on {}: {}", name, error.what()),
                          {"depends_on", name});
      }
    }
    if (own.follower() != nullptr) add_own_source();
    return std::move(result_);
  }

 private:
  void add_own_source() {
    Source& own = cache_.source;
    if (own.server() == nullptr) {
      result_.links.push_back({&own});
      return;
    }
    if (cache_.query == nullptr && cache_.options.depends_on.empty()) {
      throw OptionError(
          fmt::format(
              "source '{}' is followed, so name the tables that the loader reads in depends_on",
              own.name()),
          {"depends_on"});
    }
    if (!cache_.options.table.empty()) {
      const Table table = own.database()->table(cache_.options.table, "table");
      if (!table.is_view)
        add_columns(own, table, cache_.parts).is_the_row = cache_.options.rows == Rows::one;
    }
    std::vector<std::string> missing;
    for (const sql::TableUse& use : uses_) {
      const auto watches_it = [&](const Link& link) {
        return link.source == &own && link.watch.table.id == use.table.id;
      };
      // A view has no rows of its own, but its definition can change.
      if (use.table.is_view) result_.links.push_back({&own, {use.table}});
      if (std::ranges::none_of(result_.links, watches_it)) missing.push_back(use.table.name);
    }
    if (missing.empty()) return advise_on_query();
    throw OptionError(
        fmt::format("it reads {0}, which depends_on does not name, so changes there would be "
                    "missed; add {{ PLACEHOLDER = "
                    "\"COLUMN\" }}, {{ keys = \"select ...\" }} or \"all\" for {1}, as in: "
                    "depends_on.\"{2}\" = \"all\"",
                    fmt::join(missing, ", "), missing.size() == 1 ? "it" : "each", missing.front()),
        {cache_.options.table.empty() ? "query" : "table"});
  }

  void add_dependency(const std::string& name, const Dependency& dependency) {
    const auto [source, table_name] = split_name(cache_, name);
    if (source->database() == nullptr)
      throw OptionError("the cache's source has no url; write SOURCE.TABLE");
    if (source != &cache_.source && source->follower() == nullptr) {
      throw OptionError(fmt::format("source '{}' is not followed", source->name()));
    }
    if (!dependency.keys.empty() && !dependency.columns.empty())
      throw OptionError("give keys or placeholders, not both");
    const Table table = find_table(*source, name, table_name);
    const std::vector<std::string> columns = columns_in_order(table, dependency);
    if (source->follower() == nullptr) {
      result_.advice.push_back(
          fmt::format("depends_on {} does nothing while follow = false", name));
    } else if (source->server() == nullptr) {
      if (source != &cache_.source) result_.links.push_back({source});
    } else if (table.is_view) {
      throw OptionError("it is a view; name the tables that it reads");
    } else if (!dependency.keys.empty()) {
      add_lookup(*source, table, dependency.keys);
    } else {
      add_columns(*source, table, columns);
    }
  }

  /// The cache's own source may have a schema of the same name.
  Table find_table(Source& source, const std::string& name,
                   const std::string& within_source) const {
    const auto use =
        std::ranges::find(uses_, name, [](const sql::TableUse& each) { return each.table.name; });
    if (&source == &cache_.source && use != uses_.end()) return use->table;
    return source.database()->table(within_source, "table");
  }

  /// The query's text cannot prove these, so they are no errors.
  void advise_on_query() {
    const sql::Select select(cache_.options.query, cache_.source.server()->vendor().dialect());
    for (const auto& [table, columns] : uses_) {
      const auto reads =
          std::ranges::count(select.mentions(), text::lower(table.bare_name),
                             [](const auto& mention) { return text::lower(mention.name); });
      std::ptrdiff_t forms = 0;
      for (const Link& link : result_.links) {
        if (link.source != &cache_.source || link.watch.table.id != table.id || reads == 0)
          continue;
        forms += link.watch.keys.empty() ? reads : 1;
        for (std::size_t part = 0; link.gives_parts() && part < cache_.parts.size(); ++part) {
          if (select.equates(cache_.parts[part], link.watch.keys[part])) continue;
          result_.advice.push_back(fmt::format(
              "depends_on {} has {} = \"{}\", but the query does not seem to compare those by =; "
              "if it does not, changes will be missed, so give keys or \"all\"",
              table.name, cache_.parts[part], link.watch.keys[part]));
        }
      }
      if (forms >= reads) continue;
      result_.advice.push_back(
          fmt::format("the query reads {} {} times; unless all find its rows by the same column, "
                      "give depends_on a list with a form for each",
                      table.name, reads));
    }
  }

  /// Nothing unless there is one for every placeholder.
  std::vector<std::string> columns_in_order(const Table& table, const Dependency& dependency) {
    const std::vector<std::string>& parts = cache_.parts;
    const bool is_unnamed = std::ranges::count(parts, "") > 0;
    if (cache_.query == nullptr && parts.empty() &&
        (!dependency.columns.empty() || !dependency.keys.empty())) {
      throw OptionError(
          "the key type is not an integer, a string or a tuple of those, so no row can give a key; "
          "depend on the whole table");
    }
    std::vector<std::string> columns(parts.size());
    for (const auto& [placeholder, column] : dependency.columns) {
      if (is_unnamed && (parts.size() > 1 || dependency.columns.size() > 1)) {
        throw OptionError(
            "name the parts of the key with a pattern, such as key = \"{shop}:{item}\"");
      }
      const auto part = std::ranges::find(parts, is_unnamed ? "" : placeholder);
      if (part == parts.end()) {
        throw OptionError(fmt::format("write PLACEHOLDER = \"COLUMN\"; the key has no {{{}}}{}",
                                      placeholder, text::did_you_mean(placeholder, parts)));
      }
      const Column& found = table.column(column, "table");
      if (found.format.delimiter != 0) {
        throw OptionError(
            fmt::format("'{0}' is an array; write keys = \"select unnest(:{0}::{1})\"", found.name,
                        found.type));
      }
      columns[static_cast<std::size_t>(part - parts.begin())] = found.name;
    }
    if (std::ranges::count(columns, "") == 0) return columns;
    if (!dependency.columns.empty()) {
      result_.advice.push_back(
          fmt::format("depends_on {} gives only part of a key, so any change there clears the "
                      "cache; give keys to narrow that",
                      table.name));
    }
    return {};
  }

  Link& add_watch(Source& source, const Table& table, const std::vector<std::string>& keys) {
    Link& link = result_.links.emplace_back(Link{&source, {table}});
    for (const std::string& key : keys) link.watch.keys.push_back(table.column(key, "table").name);
    const auto use =
        std::ranges::find(uses_, table.id, [](const sql::TableUse& each) { return each.table.id; });
    if (&source == &cache_.source && use != uses_.end() && use->columns) {
      link.watch.used.emplace(use->columns->begin(), use->columns->end());
    }
    return link;
  }

  Link& add_columns(Source& source, const Table& table, const std::vector<std::string>& columns) {
    Link& link = add_watch(source, table, columns);
    const std::vector<std::string>& keys = link.watch.keys;
    if (std::ranges::none_of(keys,
                             [&](const std::string& key) { return table.find(key)->is_loose; }))
      return link;
    std::vector<key::Placeholder> placeholders;
    placeholders.reserve(keys.size());
    for (const std::string& key : keys)
      placeholders.push_back(placeholder_for(key, *table.find(key)));
    link.spellings = std::make_unique<sql::Reader>(
        *source.server(), CacheOptions{.table = table.name, .columns = keys}, placeholders,
        sql::Shape::keys);
    link.spellings->check();
    std::ranges::copy(link.spellings->plan()->needs, std::back_inserter(result_.needs));
    return link;
  }

  void add_lookup(Source& source, const Table& table, const std::string& query) {
    std::vector<std::string> columns;
    std::vector<key::Placeholder> placeholders;
    for (const std::string& name :
         sql::Select(query, source.server()->vendor().dialect()).parameters()) {
      if (name.empty())
        throw OptionError("write each parameter of keys as :name, after a column of the table");
      if (std::ranges::count(columns, name) > 0) continue;
      placeholders.push_back(placeholder_for(name, table.column(name, "table")));
      columns.push_back(name);
    }
    if (columns.empty())
      throw OptionError("keys uses no :column of the changed row; write \"all\" instead");

    Link& link = add_watch(source, table, columns);
    link.watch.takes_nulls = true;
    link.lookup = std::make_unique<sql::Reader>(*source.server(), CacheOptions{.query = query},
                                                placeholders, sql::Shape::keys);
    const std::vector<std::string> results = link.lookup->check();
    for (const std::string& part : cache_.parts) {
      link.lookup_columns.push_back(static_cast<std::size_t>(
          std::ranges::find(results, text::lower(part), text::lower) - results.begin()));
    }
    if (std::ranges::count(link.lookup_columns, results.size()) == 0) return;
    if (results.size() != cache_.parts.size()) {
      throw OptionError(fmt::format(
          "keys must return a column for each of the key's {} parts, in order or by name",
          cache_.parts.size()));
    }
    std::iota(link.lookup_columns.begin(), link.lookup_columns.end(), std::size_t{0});
  }

  const LinkRequest& cache_;
  std::vector<sql::TableUse> uses_;
  Links result_;
};

}  // namespace

std::vector<Source*> feeds_of(const LinkRequest& cache) {
  std::vector<Source*> sources{&cache.source};
  for (const auto& [name, dependency] : cache.options.depends_on)
    sources.push_back(split_name(cache, name).first);
  std::erase_if(sources, [](const Source* source) { return source->follower() == nullptr; });
  return sources;
}

Links make_links(const LinkRequest& cache) { return Linker(cache).link(); }

}  // namespace levee::engine
