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
    prefix_sizes_.insert(prefix.size());
    forms_.emplace(std::move(prefix), Form{cache, std::move(pattern)});
  }
}

std::optional<std::string> KeyTexts::Form::id_of(std::string_view text) const {
  std::optional<std::string> id =
      pattern ? id_in(*pattern, text) : std::string(text.substr(cache->name.size() + 1));
  if (!id || cache->query || cache->opened() == nullptr) return id;
  // Only the key's type knows that a loader's `042` is `42`.
  const detail::NewEntry key = cache->tier->key_of(*id);
  return key ? std::optional(cache->tier->id_of(*key)) : std::nullopt;
}

std::vector<KeyTexts::Found> KeyTexts::find(std::string_view text) const {
  std::vector<Found> found;
  for (const std::size_t size : prefix_sizes_) {
    if (size > text.size()) break;
    const auto [first, last] = forms_.equal_range(text.substr(0, size));
    for (auto each = first; each != last; ++each) {
      if (std::optional<std::string> id = each->second.id_of(text))
        found.push_back({each->second.cache, std::move(*id)});
    }
  }
  return found;
}

}  // namespace levee::engine
