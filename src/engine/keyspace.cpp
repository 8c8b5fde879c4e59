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
          .make_entry = [](detail::Space& space, const Entry& key, std::string_view json) {
            return TextEntries::make(space, TextEntries::key(key), json);
          }};
}

}  // namespace

Keyspace::Keyspace(Engine& engine)
    : engine_(engine), memory_(engine.memory()), table_(engine.table()), clock_(engine.clock()) {
  for (const auto& [name, pattern] : engine.sql_caches()) {
    detail::NodeCache& loader =
        engine.open_sql_cache(name, typeid(TextCache), TextEntries::type(), bind_as_text(*pattern));
    caches_.push_back({name, pattern, &loader, &loader.space()});
  }
  std::ranges::sort(caches_, {}, prefix_of);
  for (const TextCache& cache : caches_) {
    std::size_t end = enclosing_.size();
    while (end > 0 && !prefix_of(cache).starts_with(prefix_of(caches_[end - 1]))) {
      end = enclosing_[end - 1];
    }
    enclosing_.push_back(end);
  }
}

const TextCache* Keyspace::named(std::string_view name) const {
  const auto found = std::ranges::find(caches_, name, &TextCache::name);
  return found == caches_.end() ? nullptr : &*found;
}

TextKey Keyspace::search(std::string_view key, std::string& scratch) const {
  // Every prefix that begins the key also begins the last prefix that sorts before the key.
  auto end = static_cast<std::size_t>(std::ranges::upper_bound(caches_, key, {}, prefix_of) -
                                      caches_.begin());
  for (; end > 0; end = enclosing_[end - 1]) {
    const TextCache& cache = caches_[end - 1];
    if (const auto id = cache.pattern->match(key, scratch)) return keyed(cache, *id);
  }
  return {};
}

}  // namespace levee::engine
