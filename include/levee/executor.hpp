#pragma once

#include <functional>

namespace levee {

/// Runs a task once, on any thread, now or later.
using Executor = std::function<void(std::function<void()>)>;

}  // namespace levee
