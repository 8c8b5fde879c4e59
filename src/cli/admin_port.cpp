#include "cli/admin_port.hpp"

#include <spdlog/spdlog.h>

namespace levee::cli {

std::optional<admin::Gate> AdminPort::gate_for(const config::ServerOptions& options) {
  if (!options.has_admin) return std::nullopt;
  return admin::Gate({options.admin_address().to_string(), options.token(), options.admin_hosts,
                      options.tls_cert, options.tls_key});
}

AdminPort::AdminPort(engine::Engine& engine, const config::ServerOptions& options,
                     const std::vector<admin::Scenario>& scenarios) {
  const auto listen = [&](const admin::Gate& gate) {
    service.emplace(engine, gate, [this] { return is_ready.load(); }, scenarios);
  };
  const std::optional<admin::Gate> gate = gate_for(options);
  if (!gate) return;
  try {
    listen(*gate);
  } catch (const std::runtime_error& error) {
    if (options.admin) throw;
    spdlog::warn("the admin port takes a free one, as it {}; set admin in [server]", error.what());
    config::ServerOptions elsewhere = options;
    elsewhere.admin = {.host = "127.0.0.1"};
    listen(*gate_for(elsewhere));
  }
  spdlog::info("dashboard on {}", service->url());
}

}  // namespace levee::cli
