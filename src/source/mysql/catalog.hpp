#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/mysql/connection.hpp"
#include "source/table.hpp"

namespace levee::source::mysql {

/// The definition of a view that the user may not see.
inline constexpr std::string_view hidden_definition = "hidden";

std::string quote_name(std::string_view name);

/// Those of the session's database that its user may see.
std::vector<std::string> app_table_names(sql::Connection& connection, bool with_views);

/// An empty schema stands for the session's database.
std::optional<Table> describe_table(Connection& connection, const std::string& schema,
                                    const std::string& name);

}  // namespace levee::source::mysql
