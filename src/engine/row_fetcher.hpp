#pragma once

#include <levee/detail/binding.hpp>
#include <levee/detail/loader.hpp>

#include "source/database.hpp"

namespace levee::engine {

/// Throws OptionError if the binding's keys do not fit the pattern.
void check_fit(const key::Pattern& pattern, const detail::KeyBinding& binding);

/// Loads entries from a query's rows.
detail::Fetcher make_row_fetcher(source::Query& query, detail::Binding binding, Duration timeout,
                                 bool keeps_bytes);

}  // namespace levee::engine
