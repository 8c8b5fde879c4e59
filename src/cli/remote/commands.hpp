#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/remote/remote.hpp"

// The commands that talk to a running node. Each throws Failure.

namespace levee::cli {

// looking.cpp has those that change nothing.
void status(Remote& remote);
void top(Remote& remote, bool by_bytes, std::size_t count);
void explain(Remote& remote, const std::string& key, bool shows_value);
void list_hot(Remote& remote);
/// With no names, of all that can be.
void audit(Remote& remote, std::vector<std::string> caches, std::size_t sample);

// changing.cpp has the rest.
/// A key of `-` stands for those on standard input.
void invalidate(Remote& remote, const std::vector<std::string>& keys,
                const std::vector<std::string>& tags);
void clear(Remote& remote, const std::string& cache, const std::optional<std::string>& spread);
void warm(Remote& remote, const std::string& cache);
/// Posts the body, and says so with `done`.
void change(Remote& remote, const std::string& path, const Json& body, const std::string& done);

}  // namespace levee::cli
