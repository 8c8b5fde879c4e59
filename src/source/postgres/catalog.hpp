#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/postgres/connection.hpp"
#include "source/table.hpp"

namespace levee::source::postgres {

/// Partitions and extensions' tables are left out, unless views are wanted too.
std::vector<std::string> app_table_names(sql::Connection& connection, bool with_views);

/// An empty schema stands for the search path.
std::optional<Table> describe_table(Connection& connection, const std::string& schema,
                                    const std::string& name);

}  // namespace levee::source::postgres
