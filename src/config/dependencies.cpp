#include "config/dependencies.hpp"

#include <algorithm>
#include <stdexcept>

#include <levee/error.hpp>

#include "config/environment.hpp"
#include "text/names.hpp"

namespace levee::config {
namespace {

constexpr const char* dependency_forms =
    R"({ PLACEHOLDER = "COLUMN" }, { keys = "select ..." } or "all")";

bool says_all(const toml::node& node) { return text::lower(node.value_or(std::string())) == "all"; }

/// TOML reads the unquoted name `other.users` as a table `other` that holds `users`.
bool holds_dependencies(const toml::table& table) {
  // NOLINTNEXTLINE(modernize-use-ranges): a table is not a range of the standard kind
  return !table.empty() && std::all_of(table.begin(), table.end(), [&](const auto& entry) {
    return entry.second.is_table() || entry.second.is_array() ||
           (says_all(entry.second) && !table.is_inline());
  });
}

Dependency read_dependency(const toml::node& node, const std::string& name) {
  if (says_all(node)) return {};
  const toml::table* const table = node.as_table();
  if (table == nullptr || !table->is_homogeneous(toml::node_type::string)) {
    throw OptionError(std::string("write ") + dependency_forms, {name});
  }
  Dependency dependency;
  for (const auto& [key, value] : *table) {
    std::string& text =
        key == "keys" ? dependency.keys : dependency.columns[std::string(key.str())];
    text = expand(value.as_string()->get());
    if (text.empty()) throw OptionError(std::string(key.str()) + " is empty", {name});
  }
  return dependency;
}

void add_dependencies(const toml::table& table, const std::string& prefix,
                      std::multimap<std::string, Dependency>& all) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (node.is_table() && holds_dependencies(*node.as_table())) {
      add_dependencies(*node.as_table(), name + '.', all);
    } else if (node.is_array() && !node.as_array()->empty()) {
      for (const toml::node& each : *node.as_array())
        all.emplace(name, read_dependency(each, name));
    } else {
      all.emplace(name, read_dependency(node, name));
    }
  }
}

}  // namespace

std::multimap<std::string, Dependency> read_dependencies(const toml::node& node) {
  if (!node.is_table()) {
    throw std::invalid_argument(
        std::string("write a [cache.NAME.depends_on] header, and under it TABLE = ") +
        dependency_forms);
  }
  std::multimap<std::string, Dependency> all;
  add_dependencies(*node.as_table(), "", all);
  return all;
}

}  // namespace levee::config
