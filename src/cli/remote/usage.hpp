#pragma once

#include <CLI/CLI.hpp>

namespace levee::cli {

/// Those that talk to a running node.
void add_remote_commands(CLI::App& app);

}  // namespace levee::cli
