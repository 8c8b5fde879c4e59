#include "cli/node.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "text/names.hpp"

namespace levee::cli {
namespace {

config::Config load(const std::filesystem::path& file) {
  if (std::error_code error; !std::filesystem::exists(file, error) && !error) {
    throw OptionError(
        fmt::format("{0} does not exist; make it with: levee init DATABASE > {0}", file.string()));
  }
  return config::load(file);
}

void log_status(const SourceStatus& status) {
  if (status.trouble.empty()) {
    spdlog::info("source '{}' is well again", text::on_one_line(status.name));
  } else {
    spdlog::warn("source '{}': {}", text::on_one_line(status.name),
                 text::on_one_line(status.trouble));
  }
}

void log_alert(const Alert& alert) {
  spdlog::log(alert.level <= Level::notice    ? spdlog::level::info
              : alert.level == Level::warning ? spdlog::level::warn
                                              : spdlog::level::err,
              "{}", text::on_one_line(alert.text));
}

}  // namespace

ConfiguredNode::ConfiguredNode(const std::filesystem::path& file, Purpose purpose)
    : config(load(file)) {
  try {
    if (config.node.caches.empty() && config.node.hot.empty() && config.node.shared.url.empty()) {
      throw OptionError("there is no [cache.NAME] to serve; levee init DATABASE writes them");
    }
    config.check_aside_caches();
    NodeOptions options = config.node;
    if (purpose == Purpose::check) {
      options.shared = {};
    } else {
      options.on_status = log_status;
      options.on_alert = log_alert;
    }
    engine = std::make_unique<engine::Engine>(std::move(options));
  } catch (const OptionError& error) {
    throw config.locate(error);
  }
}

}  // namespace levee::cli
