#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/node.hpp"
#include "cli/service.hpp"
#include "engine/keyspace.hpp"
#include "server/server.hpp"
#include "source/trip.hpp"
#include "text/names.hpp"

namespace levee::cli {
namespace {

void log_progress(const engine::TextCache& cache) {
  const CacheHealth health = cache.loader->health();
  const std::string name = text::on_one_line(cache.name);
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

}  // namespace

void serve(const std::filesystem::path& file) {
  const Service service;
  const ConfiguredNode node(file);
  if (!await_ready(service, engine::Keyspace(*node.engine))) return spdlog::info("stopped");
  std::optional<server::Server> started;
  try {
    started.emplace(node.config.server, *node.engine);
  } catch (const OptionError& error) {
    throw node.config.locate(error);
  }
  server::Server& server = *started;
  spdlog::info("listening on {}", server.address().to_string());
  service.wait_for_stop();
  spdlog::info("finishing the requests in progress");
  if (const auto cut = server.stop(); cut > 0) {
    spdlog::warn("closed {} connections that had not finished in time", cut);
  }
  spdlog::info("stopped");
}

}  // namespace levee::cli
