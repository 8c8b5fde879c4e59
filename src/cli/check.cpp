#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/node.hpp"
#include "config/units.hpp"
#include "source/database.hpp"

namespace levee::cli {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

void check(const std::filesystem::path& file) {
  const config::Config config = ConfiguredNode(file).config;
  if (const auto folder = std::filesystem::path(config.server.listen.path).parent_path();
      !folder.empty() && !std::filesystem::is_directory(folder)) {
    throw config.locate(OptionError("the socket's folder does not exist: " + folder.string(),
                                    {"server", "listen"}));
  }
  std::size_t suggestions = 0;
  const auto report = [&](const std::string& subject, const std::vector<std::string>& advice) {
    fmt::print("{}\n", subject);
    for (const std::string& sentence : advice) fmt::print("    suggestion: {}\n", sentence);
    suggestions += advice.size();
  };

  fmt::print("server: {}, {} of memory\n", config.server.listen.to_string(),
             config::format_size(config.node.memory));
  for (const auto& [source_name, source_options] : config.node.sources) {
    if (source_options.url.empty()) {
      report(fmt::format("source {}: no url", source_name),
             {"only an app's own loaders can use it"});
      continue;
    }
    const auto database = source::open(source_options);
    report(fmt::format("source {}: readable, and followed", source_name), database->advice());
    for (const auto& [name, cache] : config.node.caches) {
      if (cache.source != source_name) continue;
      const auto query = database->prepare(cache, key::Pattern(cache.key));
      report(fmt::format("  cache {}: {} reads {}", name, cache.key,
                         cache.table.empty() ? "a query" : "table " + cache.table),
             query->advice());
    }
  }
  fmt::print("{} is ready to serve: {}, {}\n", file.string(),
             counted(config.node.caches.size(), "cache"), counted(suggestions, "suggestion"));
}

}  // namespace levee::cli
