#pragma once

#include <string_view>

#include "config/server.hpp"

namespace levee::cli {

/// Sends spdlog's lines to standard error: each on one line, and at a bounded rate. Call it before
/// any thread starts.
void start_logging(config::LogFormat format);

/// The program's last words.
void report_failure(std::string_view why);

}  // namespace levee::cli
