#include "engine/hot/hot_cache.hpp"

#include "engine/cache.hpp"
#include "hot/rules.hpp"

namespace levee::engine {

HotCache::HotCache(const Cache& cache, detail::Loader& loader, std::size_t room)
    : cache_(cache),
      loader_(loader),
      room_(room),
      pattern_(pattern_of(cache)),
      prefix_(pattern_ ? pattern_->prefix() : cache.name + ':') {}

std::optional<std::string> HotCache::text_of(const detail::Entry& key) const try {
  const std::optional<std::string> rest =
      pattern_ ? pattern_->join(cache_.tier->binding().parts_of(key)) : cache_.tier->id_of(key);
  if (!rest || prefix_.size() + rest->size() > hot::longest_key) return std::nullopt;
  return prefix_ + *rest;
} catch (const std::exception&) {
  return std::nullopt;  // the key's Codec
}

detail::Guard HotCache::entry_of(std::uint64_t hash) const {
  const KeyByHash key(loader_.space(), hash);
  return loader_.space().peek(key.ref());
}

std::optional<std::string> HotCache::text_of(std::uint64_t hash) const {
  const detail::Guard entry = entry_of(hash);
  return entry ? text_of(*entry) : std::nullopt;
}

std::uint32_t HotCache::weight_of(std::uint64_t hash) const {
  const detail::Guard entry = entry_of(hash);
  return entry ? entry->weight() : 0;
}

std::optional<std::string> HotCache::id_of(std::string_view text) const {
  if (!text.starts_with(prefix_)) return std::nullopt;
  if (!pattern_) return std::string(text.substr(prefix_.size()));
  return id_in(*pattern_, text);
}

}  // namespace levee::engine
