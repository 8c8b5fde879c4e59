#include "engine/hot/pinner.hpp"

#include <algorithm>
#include <utility>

#include "engine/cache.hpp"
#include "engine/validate.hpp"

namespace levee::engine {
namespace {

constexpr Duration usual_pause(250);

}  // namespace

void Pinner::add(const std::string& key, const HotCache& cache) {
  const auto [first, last] = pins_.equal_range(key);
  if (std::any_of(first, last, [&](const auto& each) { return each.second.cache == &cache; }))
    return;
  if (std::optional<std::string> id = cache.id_of(key)) {
    pins_.emplace(key, Pin{&cache, std::move(*id)});
    next_due_ = 0;
  }
}

void Pinner::remove(const std::string& key) {
  while (const auto pin = pins_.extract(key)) {
    detail::Space& space = pin.mapped().cache->loader().space();
    weight_ -= pin.mapped().weight;
    if (const detail::NewEntry entry = pin.mapped().cache->cache().tier->key_of(pin.mapped().id))
      space.set_pinned(space.key_of(*entry, space.hash_of(*entry)), false);
  }
}

void Pinner::tend(Instant now) {
  if (now < next_due_) return;
  next_due_ = detail::never;
  // To the nearest tenth of a second, so that keys load together.
  std::map<std::pair<detail::Loader*, Instant>, std::vector<detail::NewEntry>> loads;
  for (auto& [text, pin] : pins_) {
    if (now >= pin.due) {
      detail::NewEntry key = pin.cache->cache().tier->key_of(pin.id);
      if (!key) pin.due = detail::never;
      if (const auto since = key ? look_after(pin, *key, now) : std::nullopt)
        loads[{&pin.cache->loader(), *since / 100 * 100}].push_back(std::move(key));
    }
    next_due_ = std::min(next_due_, pin.due);
  }
  for (auto& [terms, keys] : loads)
    terms.first->reload(std::move(keys), terms.second, [](const auto&) {});
}

std::optional<Instant> Pinner::look_after(Pin& pin, const detail::Entry& key, Instant now) {
  detail::Space& space = pin.cache->loader().space();
  const detail::KeyRef ref = space.key_of(key, space.hash_of(key));
  const detail::Guard entry = space.peek(ref);
  weight_ -= std::exchange(pin.weight, 0);
  if (!entry) {
    pin.pause = std::clamp<Duration>(2 * pin.pause, Duration(20), std::chrono::seconds(10));
    pin.due = now + pin.pause.count();
    return 0;
  }
  const bool fits = weight_ + entry->weight() <= pin.cache->room() / 4;
  if (fits) weight_ += pin.weight = entry->weight();
  space.set_pinned(ref, fits);
  pin.pause = Duration(0);
  pin.due = (now / usual_pause.count() + 1) * usual_pause.count();

  // Under `local_ttl`, its end here is only a trip to the store.
  const CacheOptions& options = pin.cache->cache().options;
  const Instant life =
      options.local_ttl ? shortest_life(options).count() : entry->expires() - entry->written();
  if (now - entry->written() < life / 10 * 7) return std::nullopt;
  return now - life / 2;
}

}  // namespace levee::engine
