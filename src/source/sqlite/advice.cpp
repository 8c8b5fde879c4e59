#include "source/sqlite/advice.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include <fmt/format.h>

#include "source/planning.hpp"

namespace levee::source::sqlite {
namespace {

/// The tables, by name or alias, that `sql` reads from end to end.
std::set<std::string> scanned_tables(Connection& connection, const std::string& sql) {
  std::set<std::string> scanned;
  std::set<std::string> not_tables{"CONSTANT ROW"};
  Statement& steps = connection.statement("explain query plan " + sql);
  steps.for_each_row([&] {
    const std::string_view step = steps.bytes(3);
    const auto has = [&](std::string_view text) { return step.find(text) != std::string::npos; };
    const std::string_view object = step.substr(step.find(' ') + 1);
    const std::string_view name = object.substr(0, object.find(" USING "));
    if (step.starts_with("MATERIALIZE ") || step.starts_with("CO-ROUTINE ")) {
      not_tables.emplace(name);
    } else if ((step.starts_with("SCAN ") && !has(" VIRTUAL TABLE ")) ||
               (step.starts_with("SEARCH ") && has(" USING AUTOMATIC "))) {
      scanned.emplace(name);
    }
  });
  std::erase_if(scanned, [&](const std::string& name) { return not_tables.contains(name); });
  return scanned;
}

}  // namespace

std::vector<std::string> advise_on_file(Connection& connection) {
  if (is_wal(connection.header())) return {};
  return {
      "with a rollback journal, reads and writes wait for each other, and a writer with no busy "
      "timeout can fail during a miss; run: PRAGMA journal_mode = WAL;"};
}

std::vector<std::string> advise_on_plan(Connection& connection, const Plan& plan) {
  if (plan.inputs.empty()) return {};
  std::vector<std::string> advice;
  const std::set<std::string> scanned = scanned_tables(connection, plan.sql);
  if (!plan.table || plan.table->is_view) {
    for (const std::string& table : scanned) {
      advice.push_back(
          fmt::format("each miss scans '{}'; index the columns that it is searched by", table));
    }
    return advice;
  }

  std::vector<std::string> columns(plan.inputs.size());
  std::ranges::transform(plan.inputs, columns.begin(), &Plan::Input::column);
  return advise_on_key(*plan.table, columns, plan.rows, !scanned.empty(), quote);
}

}  // namespace levee::source::sqlite
