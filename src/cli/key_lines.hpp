#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace levee::cli {

/// Reads one key a line from a file, or from standard input for `-`. Blank lines are skipped.
/// `take` may throw std::invalid_argument, to which the file and the line are added.
void read_key_lines(const std::string& name, const std::function<void(std::string_view)>& take);

}  // namespace levee::cli
