#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/node.hpp"
#include "cli/service.hpp"
#include "server/server.hpp"
#include "text/names.hpp"

namespace levee::cli {
namespace {

void log_status(const SourceStatus& status) {
  if (status.trouble.empty()) {
    spdlog::info("source '{}' is well again", text::on_one_line(status.name));
  } else {
    spdlog::warn("source '{}': {}", text::on_one_line(status.name),
                 text::on_one_line(status.trouble));
  }
}

}  // namespace

void serve(const std::filesystem::path& file) {
  const Service service;
  const ConfiguredNode node(file, log_status);
  server::Server server(node.config.server, *node.engine);
  spdlog::info("listening on {}", server.address().to_string());
  service.wait_for_stop();
  spdlog::info("finishing the requests in progress");
  if (const auto cut = server.stop(); cut > 0) {
    spdlog::warn("closed {} connections that had not finished in time", cut);
  }
  spdlog::info("stopped");
}

}  // namespace levee::cli
