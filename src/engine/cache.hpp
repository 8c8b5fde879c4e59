#pragma once

#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "engine/dependent.hpp"
#include "engine/links.hpp"

namespace levee::engine {

/// One of an engine's caches.
struct Cache {
  std::string name;
  CacheOptions options;
  Source* source = nullptr;
  /// Null for an app's loader.
  std::unique_ptr<source::Query> query{};
  /// As `LinkRequest::parts`.
  std::vector<std::string> parts{};
  std::uint64_t fingerprint = 0;
  bool has_feeds = false;
  /// Whether it depends on a file of this node's, whose changes other nodes do not see.
  bool is_private = false;
  std::unique_ptr<LocalTier> tier{};
  std::unique_ptr<Dependent> dependent{};
  std::vector<std::string> advice{};
  std::optional<std::type_index> opened_as{};
  std::unique_ptr<detail::NodeCache> loader{};
  /// For a cache with no source, as `Engine::Watcher`.
  std::function<void(const Event&, bool is_own_duty)> watcher{};
};

/// Nothing for a loader's cache that has none.
inline std::optional<key::Pattern> pattern_of(const Cache& cache) {
  if (cache.query) return cache.query->pattern();
  return cache.options.key.empty() ? std::nullopt : std::optional(key::Pattern(cache.options.key));
}

}  // namespace levee::engine
