#pragma once

#include <cstddef>

#include "key/pattern.hpp"
#include "source/database.hpp"
#include "source/sqlite/connection.hpp"
#include "source/sqlite/plan.hpp"

namespace levee::source::sqlite {

/// A key whose JSON would be longer than this fails.
inline constexpr std::size_t max_value_size = std::size_t{64} << 20U;

/// Runs the plan's statement for one key. Throws Failure.
Fetched look_up(const Plan& plan, Statement& statement, const key::Parts& parts);

}  // namespace levee::source::sqlite
