#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/node.hpp"
#include "cli/service.hpp"
#include "config/units.hpp"
#include "engine/group/advice.hpp"
#include "follow/feed.hpp"
#include "net/url.hpp"
#include "source/url.hpp"
#include "text/names.hpp"

namespace levee::cli {
namespace {

const char* state_of(const SourceOptions& source) {
  if (source.url.empty()) return "no url";
  if (source::kind_of(source.url) == source::Kind::http) return "HTTP, not contacted";
  return follow::is_followed(source) ? "readable, and followed"
                                     : "readable, and not followed, so changes show within ttl";
}

std::string subject_of(const CacheOptions& cache) {
  if (!cache.table.empty()) return "table " + cache.table;
  return cache.query.empty() ? "a URL" : "a query";
}

/// An ACL cannot leave keys out, so this names all that differ from `prefix` somewhere.
std::string keys_other_than(const std::string& prefix) {
  std::vector<std::string> patterns;
  for (std::size_t same = 0; same < prefix.size(); ++same) {
    const std::string start = prefix.substr(0, same);
    if (same > 0) patterns.push_back('~' + start);
    patterns.push_back(fmt::format("~{}[^{}]*", start, prefix[same]));
  }
  return fmt::to_string(fmt::join(patterns, " "));
}

}  // namespace

void check(const std::filesystem::path& file) {
  // A signal must not end this while it has a replication slot in the making.
  const Service service;
  // A member might take over following, which clears caches on every node.
  const ConfiguredNode node(file, ConfiguredNode::Purpose::check);
  const config::Config& config = node.config;
  if (const auto folder = std::filesystem::path(config.server.listen.path).parent_path();
      !folder.empty() && !std::filesystem::is_directory(folder)) {
    throw config.locate(OptionError("the socket's folder does not exist: " + folder.string(),
                                    {"server", "listen"}));
  }
  engine::Engine::Advice advice;
  std::vector<std::string> shared_advice;
  try {
    for (const auto& [name, cache] : node.engine->aside_caches())
      node.engine->open_aside_cache(name, nullptr);
    advice = node.engine->advice();
    shared_advice = engine::advise_on(config.node.shared);
  } catch (const OptionError& error) {
    throw config.locate(error);
  }
  std::size_t suggestions = 0;
  const auto report = [&](const std::string& subject, const std::vector<std::string>& sentences) {
    fmt::print("{}\n", subject);
    for (const std::string& sentence : sentences) fmt::print("    suggestion: {}\n", sentence);
    suggestions += sentences.size();
  };

  fmt::print("server: {}, {} of memory\n", config.server.listen.to_string(),
             config::format_size(config.node.memory));
  if (!config.node.shared.url.empty())
    report(fmt::format("shared: reachable, in namespace {}", config.node.shared.name_space),
           shared_advice);
  if (net::is_redis(config.node.shared.url)) {
    fmt::print(
        "  scripts can reach Levee's own keys unless Redis stops them; for each app's user, run:\n "
        "   ACL SETUSER NAME resetkeys {}\n",
        keys_other_than(config.node.shared.name_space + ':'));
  }
  for (const auto& [name, cache] : node.engine->aside_caches())
    report(fmt::format("  cache {}: {} is filled by the app", name, cache.key),
           advice.caches[name]);
  for (const auto& [source_name, source_options] : config.node.sources) {
    report(fmt::format("source {}: {}", source_name, state_of(source_options)),
           advice.sources[source_name]);
    for (const auto& [name, cache] : config.node.caches) {
      if (cache.source != source_name) continue;
      report(fmt::format("  cache {}: {} reads {}", name, cache.key, subject_of(cache)),
             advice.caches[name]);
    }
  }
  fmt::print("{} is ready to serve: {}, {}\n", file.string(),
             text::counted(config.node.caches.size(), "cache"),
             text::counted(suggestions, "suggestion"));
}

}  // namespace levee::cli
