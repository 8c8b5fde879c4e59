#include "cli/node.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "cli/admin_port.hpp"
#include "cli/logging.hpp"
#include "engine/reporter.hpp"

namespace levee::cli {
namespace {

void log_status(const SourceStatus& status) {
  spdlog::log(status.trouble.empty() ? spdlog::level::info : spdlog::level::warn, "{}",
              engine::sentence_of(status));
}

void log_alert(const Alert& alert) {
  spdlog::log(alert.level <= Level::notice    ? spdlog::level::info
              : alert.level == Level::warning ? spdlog::level::warn
                                              : spdlog::level::err,
              "{}", alert.text);
}

}  // namespace

config::Config load_to_serve(const std::filesystem::path& file) {
  if (std::error_code error; !std::filesystem::exists(file, error) && !error) {
    throw OptionError(
        fmt::format("{0} does not exist; make it with: levee init DATABASE > {0}", file.string()));
  }
  config::Config config = config::load(file);
  try {
    if (config.node.caches.empty() && config.node.hot.empty() && config.node.shared.url.empty()) {
      throw OptionError("there is no [cache.NAME] to serve; levee init DATABASE writes them");
    }
    config.check_aside_caches();
    std::ignore = net::load_certificate(config.server.tls_cert, config.server.tls_key);
    std::ignore = AdminPort::gate_for(config.server);
  } catch (const OptionError& error) {
    throw config.locate(error);
  }
  return config;
}

ConfiguredNode::ConfiguredNode(const std::filesystem::path& file, Purpose purpose)
    : config(load_to_serve(file)) {
  try {
    NodeOptions options = config.node;
    if (purpose == Purpose::check) {
      options.shared = {};
    } else {
      start_logging(config.server.log_format);
      options.on_status = log_status;
      options.on_alert = log_alert;
    }
    engine = std::make_unique<engine::Engine>(std::move(options));
  } catch (const OptionError& error) {
    throw config.locate(error);
  }
}

}  // namespace levee::cli
