#pragma once

#include "key/pattern.hpp"
#include "source/database.hpp"
#include "source/sqlite/connection.hpp"
#include "source/sqlite/plan.hpp"

namespace levee::source::sqlite {

/// Runs the plan's statement for one key. Throws Failure.
Fetched look_up(const Plan& plan, Statement& statement, const key::Parts& parts);

}  // namespace levee::source::sqlite
