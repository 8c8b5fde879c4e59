#include <spdlog/spdlog.h>

#include "cli/admin_port.hpp"
#include "cli/commands.hpp"
#include "cli/node.hpp"
#include "cli/service.hpp"
#include "engine/alerts.hpp"
#include "engine/keyspace.hpp"
#include "server/server.hpp"
#include "source/trip.hpp"

namespace levee::cli {
namespace {

void log_progress(const engine::TextCache& cache) {
  const CacheHealth health = cache.loader->health();
  const std::string& name = cache.name;
  if (health.warming && health.warming->is_running) {
    spdlog::info("warming cache '{}': {} of {} keys", name, health.warming->done,
                 health.warming->keys);
  } else {
    spdlog::info("building the filter of cache '{}'", name);
  }
}

/// False if the program is told to stop first.
bool await_ready(const Service& service, const engine::Keyspace& keyspace) {
  const source::Cancelled is_late = source::after(engine::Engine::longest_start);
  source::Cancelled is_log_due = source::after(std::chrono::seconds(1));
  for (const engine::TextCache& cache : keyspace.caches()) {
    while (!cache.loader->is_ready()) {
      if (service.stops_within(Duration(2))) return false;
      if (is_late()) {
        spdlog::warn("not every cache is ready yet; that goes on in the background");
        return true;
      }
      if (!is_log_due()) continue;
      log_progress(cache);
      is_log_due = source::after(std::chrono::seconds(1));
    }
  }
  return true;
}

void reload(const std::filesystem::path& file, const config::Config& first, server::Server& server,
            AdminPort& admin) {
  const config::Config config = load_to_serve(file);
  try {
    config.check_reloadable(first);
    const std::optional<admin::Gate> gate = AdminPort::gate_for(config.server);
    server.reload(config.server, config.node);
    if (gate) admin.service->set_gate(*gate);
  } catch (const OptionError& error) {
    throw config.locate(error);
  }
}

}  // namespace

void serve(const std::filesystem::path& file) {
  const Service service(Service::Hangup::reload);
  const ConfiguredNode node(file);
  // The admin port goes first, since its requests may use the server.
  std::optional<server::Server> started;
  AdminPort admin(*node.engine, node.config.server);
  if (!await_ready(service, engine::Keyspace(*node.engine))) return spdlog::info("stopped");
  try {
    started.emplace(node.config.server, *node.engine);
  } catch (const OptionError& error) {
    throw node.config.locate(error);
  }
  server::Server& server = *started;
  admin.is_ready = true;
  spdlog::info("listening on {}", server.address().to_string());
  while (service.await_reload()) {
    try {
      reload(file, node.config, server, admin);
      node.engine->alerts().raise({.text = "the configuration is reloaded"});
    } catch (const std::exception& error) {
      node.engine->alerts().raise(
          {.level = Level::error,
           .text = fmt::format("the old configuration stays, as the new one is refused: {}",
                               error.what())});
    }
  }
  admin.is_ready = false;
  spdlog::info("finishing the requests in progress");
  if (const auto cut = server.stop(); cut > 0) {
    spdlog::warn("closed {} connections that had not finished in time", cut);
  }
  spdlog::info("stopped");
}

}  // namespace levee::cli
