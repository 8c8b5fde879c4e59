#pragma once

#include <memory>

#include "source/database.hpp"

namespace levee::source::http {

/// A service whose resources are the values. It is first contacted by a miss.
std::unique_ptr<Database> open(const SourceOptions& options);

}  // namespace levee::source::http
