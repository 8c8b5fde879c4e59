#pragma once

#include <functional>
#include <string>

#include "admin/http.hpp"
#include "engine/engine.hpp"
#include "text/json.hpp"

// What the API can do to a node and its group. Each takes a request's body, may block for a while,
// and throws Refusal or OptionError.

namespace levee::admin {

using text::Json;

/// Says how far some long work has got.
using Job = std::function<Json()>;

Json explain(engine::Engine& engine, const std::string& key, bool shows_value);

Json invalidate(engine::Engine& engine, const std::string& body);
Json refresh(engine::Engine& engine, const std::string& body);
Json degrade(engine::Engine& engine, const std::string& body);
Json mark(engine::Engine& engine, const std::string& body);
Json unmark(engine::Engine& engine, const std::string& body);
Json set_rule(engine::Engine& engine, const std::string& body);
Json reset_rule(engine::Engine& engine, const std::string& body);

/// Null for one that is done already.
Job clear(engine::Engine& engine, const std::string& body);
Job warm(engine::Engine& engine, const std::string& body);
Job audit(engine::Engine& engine, const std::string& body);

}  // namespace levee::admin
