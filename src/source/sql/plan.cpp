#include "source/sql/plan.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "source/planning.hpp"
#include "text/numbers.hpp"

namespace levee::source::sql {
namespace {

/// Adds a parameter for a part of the key, and returns what stands for it in the statement.
std::string add_parameter(Plan& plan, Dialect dialect, std::size_t part, ParameterType type) {
  // PostgreSQL's parameters have numbers, so one can be used many times.
  auto known = std::ranges::find(plan.parts, part);
  if (known == plan.parts.end() || dialect == Dialect::mysql) {
    known = plan.parts.insert(plan.parts.end(), part);
    plan.lone.parameters.push_back(type);
  }
  return dialect == Dialect::mysql ? "?" : fmt::format("${}", known - plan.parts.begin() + 1);
}

/// Whether the rows of a set can be told apart by how they spell their keys.
bool can_read_sets(const Plan& plan) {
  const auto is_plain = [](const Column& column) {
    return column.holds != Column::Holds::anything && column.holds != Column::Holds::numbers;
  };
  return !plan.key.empty() && std::ranges::all_of(plan.key, is_plain) &&
         (std::ranges::none_of(plan.key, &Column::is_loose) ||
          plan.table->is_unique(plan.key_names()));
}

void plan_table(const Vendor& vendor, Connection& connection, const CacheOptions& cache,
                Plan& plan) {
  const Table& table = plan.table.emplace(resolve_table(vendor, connection, cache.table, "table"));
  plan.key = match_placeholders(table, plan.placeholders);
  plan.reads_sets = can_read_sets(plan);

  bool is_readable =
      !cache.columns.empty() || std::ranges::all_of(table.columns, &Column::is_readable);
  const auto use = [&](const Column& column) {
    is_readable = is_readable && column.is_readable;
    return "t." + vendor.quote(column.name);
  };
  std::vector<std::string> results;
  // libmariadb cannot take MySQL's vectors as they are.
  const auto is_vector = [&](const Column& column) {
    return vendor.dialect() == Dialect::mysql && column.type.starts_with("vector");
  };
  const auto select = [&](const Column& column) {
    results.push_back(is_vector(column) ? fmt::format("cast({} as binary) as {}", use(column),
                                                      vendor.quote(column.name))
                                        : use(column));
  };
  for (const std::string& name : cache.columns) select(table.column(name, "columns"));
  if (results.empty() && std::ranges::any_of(table.columns, is_vector))
    std::ranges::for_each(table.columns, select);
  if (results.empty()) results.emplace_back("t.*");

  std::vector<std::string> conditions;
  for (std::size_t part = 0; part < plan.key.size(); ++part) {
    if (vendor.dialect() == Dialect::mysql && plan.key[part].type.starts_with("float")) {
      throw OptionError(fmt::format("'{}' is a FLOAT, which MySQL does not find by its digits",
                                    plan.key[part].name),
                        {"key"});
    }
    results.push_back(use(plan.key[part]));
    conditions.push_back(
        results.back() + " = " +
        add_parameter(plan, vendor.dialect(), part, parameter_for(plan.key[part])));
  }
  if (cache.rows == Rows::many && !table.unique_keys.empty()) {
    std::vector<std::string> order;
    for (const std::string& name : table.unique_keys.front())
      order.push_back(use(table.column(name, "table")));
    plan.order = fmt::format(" order by {}", fmt::join(order, ", "));
  }
  plan.select = fmt::format("select {} from {} t", fmt::join(results, ", "), table.id);
  plan.lone.text = fmt::format("{}{}{}{}", plan.select, conditions.empty() ? "" : " where ",
                               fmt::join(conditions, " and "), plan.order);
  if (!is_readable) plan.needs.push_back(need_to_read(table));
}

void plan_query(const Vendor& vendor, const CacheOptions& cache, Plan& plan) {
  const Select select(cache.query, vendor.dialect());
  select.require_reading();
  std::vector<std::string> markers = select.parameters();
  match_parameters(markers, plan.placeholders);
  for (std::string& marker : markers) {
    const auto placeholder = std::ranges::find(plan.placeholders, marker, &key::Placeholder::name);
    const bool is_integer = placeholder->type == key::PartType::integer;
    marker = add_parameter(plan, vendor.dialect(),
                           static_cast<std::size_t>(placeholder - plan.placeholders.begin()),
                           is_integer ? ParameterType::integer : ParameterType::text);
  }
  plan.lone.text = select.with(markers);
}

}  // namespace

std::vector<std::string> Plan::key_names() const {
  std::vector<std::string> names(key.size());
  std::ranges::transform(key, names.begin(), &Column::name);
  return names;
}

bool Plan::could_find(const key::Parts& parts_of_key) const {
  for (std::size_t i = 0; i < placeholders.size(); ++i) {
    const std::string& part = parts_of_key.at(i);
    if (lone.takes_nulls && part == null_argument) continue;
    const bool fits = table ? key[i].could_hold(part)
                            : placeholders[i].type != key::PartType::integer ||
                                  text::read_number<std::int64_t>(part) ||
                                  text::read_number<std::uint64_t>(part);
    if (!fits) return false;
  }
  return true;
}

Plan make_plan(const Vendor& vendor, Connection& connection, const CacheOptions& cache,
               std::span<const key::Placeholder> placeholders) {
  Plan plan{.placeholders = {placeholders.begin(), placeholders.end()}};
  if (cache.table.empty()) {
    plan_query(vendor, cache, plan);
  } else {
    plan_table(vendor, connection, cache, plan);
  }
  return plan;
}

std::string need_to_read(const Table& table) {
  return fmt::format("Levee may not read table '{}'; run: {}", table.name, table.grant);
}

}  // namespace levee::source::sql
