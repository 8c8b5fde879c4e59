#pragma once

#include <filesystem>
#include <memory>

#include "source/database.hpp"

namespace levee::source::sqlite {

/// Throws OptionError unless `path` is a SQLite database that can be read.
std::unique_ptr<Database> open(const std::filesystem::path& path, const SourceOptions& options);

}  // namespace levee::source::sqlite
