#pragma once

#include <string>
#include <vector>

#include "source/sqlite/connection.hpp"
#include "source/sqlite/plan.hpp"

namespace levee::source::sqlite {

std::vector<std::string> advise_on_file(Connection& connection);
std::vector<std::string> advise_on_plan(Connection& connection, const Plan& plan);

}  // namespace levee::source::sqlite
