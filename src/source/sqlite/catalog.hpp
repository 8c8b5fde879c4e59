#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source/sqlite/connection.hpp"
#include "source/table.hpp"

namespace levee::source::sqlite {

/// The names of all tables and views.
std::vector<std::string> table_names(Connection& connection);

/// The table or view called `name`, in any case.
std::optional<Table> find_table(Connection& connection, std::string_view name);

/// The ordinary tables: not views, virtual tables and their storage, or SQLite's own.
std::vector<Table> app_tables(Connection& connection);

}  // namespace levee::source::sqlite
