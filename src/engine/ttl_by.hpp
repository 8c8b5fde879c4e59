#pragma once

#include <optional>
#include <string_view>

#include <levee/options.hpp>

namespace levee::engine {

/// Nothing if the rule leaves it to `ttl`. Throws std::runtime_error if the value does not fit it.
std::optional<Duration> lifetime_by(const TtlBy& rule, std::string_view json);

}  // namespace levee::engine
