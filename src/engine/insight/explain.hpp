#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/engine.hpp"

namespace levee::engine {

/// Facts by name, in the order to show them. A name such as `local.state` is of a part.
/// docs/http-api.md lists them.
using Explanation = std::vector<
    std::pair<std::string, std::variant<std::nullptr_t, bool, std::int64_t, std::string>>>;

/// It loads nothing and counts as no read. `done` is called once, on any thread, unless the engine
/// closes first.
void explain(Engine& engine, const std::string& key, bool shows_value,
             std::function<void(Explanation)> done);

}  // namespace levee::engine
