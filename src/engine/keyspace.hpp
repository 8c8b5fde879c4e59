#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <levee/detail/layout.hpp>
#include <levee/detail/loader.hpp>

#include "engine/engine.hpp"
#include "engine/local_tier.hpp"
#include "key/pattern.hpp"
#include "local/published.hpp"

namespace levee::engine {

/// A cache's id for a key, and the row's JSON, both inside the entry.
using TextEntries = detail::Layout<std::string, detail::Text>;

struct TextCache {
  std::string name;
  const key::Pattern* pattern;
  detail::NodeCache* loader;
  detail::Space* space;
};

/// A key that has found its cache.
struct TextKey {
  const TextCache* cache = nullptr;
  std::string_view id{};
  std::uint64_t hash = 0;

  [[nodiscard, gnu::always_inline]] detail::Guard read(detail::Instant now) const {
    return TextEntries::read(*cache->space, id, hash, now);
  }

  /// From this node alone.
  void erase() const { cache->loader->erase(TextEntries::ref(*cache->space, id, hash)); }
  /// It does not keep its cache alive.
  [[nodiscard]] Key for_group() const {
    return {std::shared_ptr<detail::NodeCache>(std::shared_ptr<void>(), cache->loader),
            id_of(cache->pattern->split(id))};
  }
};

/// An engine's SQL caches as one space of text keys, such as `track:1`, with JSON values.
class Keyspace {
 public:
  explicit Keyspace(Engine& engine);

  struct Routes {
    std::vector<TextCache> caches;
    /// For each cache, one past the nearest earlier cache whose prefix begins its own; else zero.
    std::vector<std::size_t> enclosing;
  };

  /// The caches that the engine has now.
  [[nodiscard]] Routes open() const;
  /// What has been handed out stays valid.
  void take(Routes routes) { routes_.set(std::move(routes)); }

  /// The key's cache is null if it matches no pattern. Its id points into `key` or `scratch`.
  /// `likely` is tried first, and must be among `caches`.
  [[nodiscard]] TextKey route(std::string_view key, std::string& scratch,
                              const TextCache* likely) const {
    if (likely != nullptr) {
      if (const auto id = likely->pattern->match(key, scratch)) return keyed(*likely, *id);
    }
    return search(key, scratch);
  }

  [[nodiscard]] const TextCache* named(std::string_view name) const;
  /// In the order of their prefixes.
  [[nodiscard]] std::span<const TextCache> caches() const { return routes_->caches; }
  [[nodiscard]] Group& group() const { return engine_.group(); }
  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] std::size_t memory() const { return memory_; }
  [[nodiscard]] const detail::TableView& table() const { return table_; }
  [[nodiscard]] detail::Instant now() const { return detail::read_clock(clock_); }

 private:
  static TextKey keyed(const TextCache& cache, std::string_view id) {
    return {&cache, id, TextEntries::hash(id, cache.space->seed())};
  }
  [[nodiscard]] TextKey search(std::string_view key, std::string& scratch) const;

  Engine& engine_;
  local::Published<Routes> routes_;
  std::size_t memory_;
  const detail::TableView& table_;
  const Clock* clock_;
};

}  // namespace levee::engine
