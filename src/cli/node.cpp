#include "cli/node.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>

namespace levee::cli {
namespace {

config::Config load(const std::filesystem::path& file) {
  if (std::error_code error; !std::filesystem::exists(file, error) && !error) {
    throw OptionError(
        fmt::format("{0} does not exist; make it with: levee init DATABASE > {0}", file.string()));
  }
  return config::load(file);
}

}  // namespace

ConfiguredNode::ConfiguredNode(const std::filesystem::path& file,
                               void (*on_status)(const SourceStatus&), Joins joins)
    : config(load(file)) {
  config.node.on_status = on_status;
  try {
    if (config.node.caches.empty()) {
      throw OptionError("there is no [cache.NAME] to serve; levee init DATABASE writes them");
    }
    NodeOptions options = config.node;
    if (joins == Joins::no) options.shared = {};
    engine = std::make_unique<engine::Engine>(std::move(options));
  } catch (const OptionError& error) {
    throw config.locate(error);
  }
}

}  // namespace levee::cli
