#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <levee/clock.hpp>

// The parsers throw std::invalid_argument, saying what to write. They never quote their input.

namespace levee::config {

/// Such as `250ms`, `1.5s`, `1h30m` or `10 minutes`. At most 100 years, in whole milliseconds.
Duration parse_duration(std::string_view text);

/// Bytes, such as `4096`, `256MB` (decimal) or `1.5 GiB` (binary).
std::size_t parse_size(std::string_view text);

/// In decimal units, rounded up to three digits, so that a `memory` set to it is enough.
std::string format_size(std::size_t bytes);

}  // namespace levee::config
