#include "engine/insight/key_texts.hpp"

#include <utility>

namespace levee::engine {

std::string text_of(const Cache& cache, std::string_view id) {
  const std::optional<key::Pattern> pattern = pattern_of(cache);
  const auto text = pattern ? key_in(*pattern, id) : std::nullopt;
  return text.value_or(cache.name + ':' + std::string(id));
}

KeyTexts::KeyTexts(const std::vector<const Cache*>& caches) {
  for (const Cache* cache : caches) {
    std::optional<key::Pattern> pattern = pattern_of(*cache);
    std::string prefix = pattern ? pattern->prefix() : cache->name + ':';
    forms_.push_back({cache, std::move(pattern), std::move(prefix)});
  }
}

std::vector<KeyTexts::Found> KeyTexts::find(std::string_view text) const {
  std::vector<Found> found;
  for (const auto& [cache, pattern, prefix] : forms_) {
    if (!text.starts_with(prefix)) continue;
    std::optional<std::string> id =
        pattern ? id_in(*pattern, text) : std::string(text.substr(prefix.size()));
    // Only the key's type knows that a loader's `042` is `42`.
    if (id && !cache->query && cache->opened() != nullptr) {
      const detail::NewEntry key = cache->tier->key_of(*id);
      id = key ? std::optional(cache->tier->id_of(*key)) : std::nullopt;
    }
    if (id) found.push_back({cache, std::move(*id)});
  }
  return found;
}

}  // namespace levee::engine
