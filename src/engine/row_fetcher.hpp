#pragma once

#include <levee/detail/loader.hpp>
#include <levee/detail/row_binding.hpp>

#include "source/database.hpp"

namespace levee::engine {

/// Loads entries from a query's rows. Throws OptionError if the keys do not fit its pattern.
detail::Fetcher make_row_fetcher(source::Query& query, detail::RowBinding binding);

}  // namespace levee::engine
