#pragma once

#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "engine/dependent.hpp"
#include "engine/keeper.hpp"
#include "engine/links.hpp"
#include "engine/upkeep/key_list.hpp"

namespace levee::engine {

class NodeLoader;

/// One of an engine's caches.
struct Cache {
  /// Null until it is open. Any thread may ask.
  [[nodiscard]] NodeLoader* opened() const { return tier->loader; }
  /// Whether its upkeep is to stop: the node is closing, or a reload has taken the cache away.
  [[nodiscard]] bool is_closed() const;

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
  /// Those that the cache held whose place it takes, which it loads when it opens.
  KeyList inherited{};
  /// It has no source.
  bool is_aside = false;
  /// Set under the group's lock.
  Keeper* keeper = nullptr;
};

/// Nothing for a loader's cache that has none.
inline std::optional<key::Pattern> pattern_of(const Cache& cache) {
  if (cache.query) return cache.query->pattern();
  return cache.options.key.empty() ? std::nullopt : std::optional(key::Pattern(cache.options.key));
}

}  // namespace levee::engine
