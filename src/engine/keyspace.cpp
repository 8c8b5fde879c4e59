#include "engine/keyspace.hpp"

#include <algorithm>

namespace levee::engine {
namespace {

std::string_view prefix_of(const TextCache& cache) { return cache.pattern->prefix(); }

detail::Binding bind_as_text(const key::Pattern& pattern) {
  using detail::Entry;
  // An id is already in its canonical spelling, so it can stand for an integer.
  return {.key = {.integer_parts = std::vector(pattern.placeholders().size(), true),
                  .parts_of =
                      [&pattern](const Entry& key) { return pattern.split(TextEntries::key(key)); },
                  .make_key =
                      [&pattern](detail::Space& space, const key::Parts& parts) {
                        const std::optional<std::string> id = pattern.join(parts);
                        return id ? TextEntries::make(space, *id) : detail::NewEntry();
                      }},
          .make_entry =
              [](detail::Space& space, const Entry& key, std::string_view json) {
                return TextEntries::make(space, TextEntries::key(key), json);
              },
          .show = [](const Entry& entry) { return std::string(TextEntries::value(entry)); },
          .same_value =
              [](const Entry& one, const Entry& other) {
                return TextEntries::value(one) == TextEntries::value(other);
              }};
}

}  // namespace

Keyspace::Keyspace(Engine& engine)
    : engine_(engine), memory_(engine.memory()), table_(engine.table()), clock_(engine.clock()) {
  take(open());
}

Keyspace::Routes Keyspace::open() const {
  Routes routes;
  auto& [caches, enclosing] = routes;
  for (const auto& [name, pattern] : engine_.sql_caches()) {
    detail::NodeCache& loader = engine_.open_sql_cache(name, typeid(TextCache), TextEntries::type(),
                                                       bind_as_text(*pattern));
    caches.push_back({name, pattern, &loader, &loader.space()});
  }
  std::ranges::sort(caches, {}, prefix_of);
  for (const TextCache& cache : caches) {
    std::size_t end = enclosing.size();
    while (end > 0 && !prefix_of(cache).starts_with(prefix_of(caches[end - 1]))) {
      end = enclosing[end - 1];
    }
    enclosing.push_back(end);
  }
  return routes;
}

const TextCache* Keyspace::named(std::string_view name) const {
  const std::span<const TextCache> all = caches();
  const auto found = std::ranges::find(all, name, &TextCache::name);
  return found == all.end() ? nullptr : &*found;
}

TextKey Keyspace::search(std::string_view key, std::string& scratch) const {
  const auto& [caches, enclosing] = *routes_;
  // Every prefix that begins the key also begins the last prefix that sorts before the key.
  auto end = static_cast<std::size_t>(std::ranges::upper_bound(caches, key, {}, prefix_of) -
                                      caches.begin());
  for (; end > 0; end = enclosing[end - 1]) {
    const TextCache& cache = caches[end - 1];
    if (const auto id = cache.pattern->match(key, scratch)) return keyed(cache, *id);
  }
  return {};
}

}  // namespace levee::engine
