#pragma once

#include "key/pattern.hpp"
#include "source/database.hpp"
#include "source/sqlite/connection.hpp"
#include "source/sqlite/plan.hpp"

namespace levee::source::sqlite {

/// Spells the current row as the parts of a key. False if it has a NULL.
bool read_key(const Statement& row, key::Parts& parts);

/// Runs the plan's statement for one key. Throws Failure.
Fetched look_up(const Plan& plan, Statement& statement, const key::Parts& parts);

}  // namespace levee::source::sqlite
