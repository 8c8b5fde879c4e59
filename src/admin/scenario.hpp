#pragma once

#include <functional>
#include <string>

namespace levee::admin {

/// A button of the demo's. Any thread may call its functions.
struct Scenario {
  std::string name;
  std::string title;
  std::string text;
  std::function<void()> start;
  std::function<bool()> is_running;
};

}  // namespace levee::admin
