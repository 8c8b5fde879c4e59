#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "admin/scenario.hpp"

namespace levee::cli {

/// Which trouble the demo's visitor has asked for. Each lasts a while. Any thread may use it.
class Scenarios {
 public:
  enum Kind : std::uint8_t { stampede, flood, outage };

  [[nodiscard]] bool is_running(Kind kind) const {
    return std::chrono::steady_clock::now() < ends_.at(kind).load();
  }

  /// They refer to this object.
  [[nodiscard]] std::vector<admin::Scenario> buttons() {
    const auto button = [this](Kind kind, int seconds, const char* name, const char* title,
                               const char* text) {
      return admin::Scenario{name, title, text,
                             [this, kind, seconds] {
                               ends_.at(kind) =
                                   std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
                             },
                             [this, kind] { return is_running(kind); }};
    };
    return {button(stampede, 12, "stampede", "Stampede",
                   "A crowd wants product:1, which is invalidated 20 times a second. Its misses "
                   "merge into one query each time, and the key turns hot."),
            button(flood, 12, "flood", "Flood of absent keys",
                   "Someone asks for products that do not exist. The filter answers, and lets only "
                   "100 a second through to be checked."),
            button(outage, 15, "outage", "Database outage",
                   "The database stops answering. Hits go on, users are served stale, orders get "
                   "their fallback, and breakers make other misses fail fast.")};
  }

 private:
  std::array<std::atomic<std::chrono::steady_clock::time_point>, 3> ends_{};
};

}  // namespace levee::cli
