#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/server.hpp"

// The program's commands. Each throws OptionError for a configuration or a database that cannot
// work, and any other exception for a failure.

namespace levee::cli {

void demo(const config::ServerOptions& options);

struct InitOptions {
  /// A path or a URL.
  std::string database;
  /// If empty, all.
  std::vector<std::string> tables;
};

void init(const InitOptions& options);

void check(const std::filesystem::path& file);

void serve(const std::filesystem::path& file);

struct SimulateOptions {
  /// A path, or `-` for standard input.
  std::string trace;
  /// In entries. If empty, a ladder up to the number of distinct keys.
  std::vector<std::size_t> sizes;
  std::optional<std::size_t> value_size;
};

void simulate(const SimulateOptions& options);

}  // namespace levee::cli
