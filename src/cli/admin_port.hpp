#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "admin/service.hpp"
#include "config/server.hpp"

namespace levee::cli {

/// The program's admin port, if its options want one.
class AdminPort {
 public:
  /// Nothing if they do not. Throws OptionError.
  static std::optional<admin::Gate> gate_for(const config::ServerOptions& options);

  /// Throws if it cannot listen where the options say. If they leave that to the default and
  /// another node has it, this one picks a free port.
  AdminPort(engine::Engine& engine, const config::ServerOptions& options,
            const std::vector<admin::Scenario>& scenarios = {});

  std::atomic<bool> is_ready{false};
  std::optional<admin::Service> service;
};

}  // namespace levee::cli
