#include "engine/filler.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/ttl_by.hpp"
#include "local/flight.hpp"

namespace levee::engine {

using coherence::Item;
using detail::Loaded;

Filler::Filler(Cache& cache, detail::Binding binding, Group& group, SharedTier* shared)
    : cache_(cache),
      binding_(std::move(binding)),
      group_(group),
      shared_(shared),
      rules_(cache.options.tags, cache.parts) {}

Duration Filler::longest_life(bool has_value) const {
  if (!has_value) return std::min(cache_.options.ttl, cache_.options.absent_ttl);
  const bool has_ttl_by = binding_.ttl_by || !cache_.options.ttl_by.column.empty();
  return has_ttl_by ? Duration(detail::never) : cache_.options.ttl;
}

Duration Filler::lifetime_of(const Loaded& loaded) const {
  const CacheOptions& options = cache_.options;
  if (binding_.ttl_by) return std::max(Duration(0), binding_.ttl_by(*loaded.entry));
  if (options.ttl_by.column.empty()) return options.ttl;
  return lifetime_by(options.ttl_by, loaded.bytes).value_or(options.ttl);
}

void Filler::mind_size(const local::Flight& flight, Loaded& loaded) {
  detail::Tallies& tallies = cache_.tier->space()->tallies(detail::this_thread());
  const bool is_oversized = loaded.size > cache_.options.max_value_size.value_or(SIZE_MAX);
  if (is_oversized) {
    loaded.cacheable = false;
    tallies.oversized_values.add();
  }
  if (!is_oversized && loaded.size <= cache_.options.warn_value_size)
    return big_values_.remove(flight.hash());
  tallies.big_values.add();
  big_values_.add(flight.hash(), {cache_.tier->id_of(flight.key()), loaded.size});
}

Duration Filler::life_under_fence() const {
  return cache_.options.strict ? Duration(0)
                               : cache_.options.max_staleness - detail::coarse_clock_lag;
}

// A fence that opens later disowns the load.
void Filler::prepare(local::Flight& flight) {
  if (!group_.has_fences()) return;
  if (group_.is_alone()) group_.submit({}, nullptr);  // which lets old fences lapse
  const coherence::Subject key =
      coherence::key_subject(cache_.name, cache_.tier->id_of(flight.key()));
  flight.is_fenced = group_.with_member(
      [&](const coherence::Member& member) { return member.fences().covers(key); });
  if (flight.is_fenced)
    flight.take_readers_until(detail::after(flight.stamp().time, life_under_fence()));
}

std::vector<Loaded> Filler::fetch(const detail::Fetcher& fetcher,
                                  std::span<const detail::Entry* const> keys,
                                  const source::Cancelled& cancelled) {
  const std::uint64_t tags_since = group_.tags().count();
  std::vector<Loaded> loaded = cache_.dependent->fetch(fetcher, keys, cancelled);
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    Loaded& one = loaded[i];
    one.tags_since = tags_since;
    try {
      if (!one.error) describe(*keys[i], one);
    } catch (...) {
      one = {.error = detail::current_source_error()};
    }
  }
  return loaded;
}

void Filler::describe(const detail::Entry& key, Loaded& loaded) const {
  constexpr std::size_t most_tags = 4096;
  if (loaded.entry) {
    if (binding_.encode && needs_bytes()) loaded.bytes = binding_.encode(*loaded.entry);
    if (!cache_.query) loaded.size = needs_bytes() ? loaded.bytes.size() : loaded.entry->weight();
    loaded.lifetime = lifetime_of(loaded);
  }
  if (!has_tags()) return;
  std::vector<std::string> tags =
      rules_.tags_of(binding_.key.parts_of ? binding_.key.parts_of(key) : key::Parts(),
                     loaded.entry ? std::optional<std::string_view>(loaded.bytes) : std::nullopt);
  if (loaded.entry && binding_.tags_of)
    std::ranges::move(binding_.tags_of(*loaded.entry), std::back_inserter(tags));
  std::ranges::transform(tags, std::back_inserter(loaded.tags), coherence::tag_subject);
  std::ranges::sort(loaded.tags);
  loaded.tags.erase(std::ranges::unique(loaded.tags).begin(), loaded.tags.end());
  if (loaded.tags.size() > most_tags)
    throw std::runtime_error(fmt::format("the value has over {} tags", most_tags));
}

std::optional<Loaded> Filler::decode(const detail::Entry& key, const SharedTier::Hit& hit) const {
  const bool has_value = hit.item.kind == Item::Kind::value;
  // It is known to be good only as of the proof, so it may be dated no later.
  const Instant written =
      std::max<Instant>(0, std::min(hit.proof, std::max(hit.loaded, hit.newer_than + 1)));
  const Instant local_end =
      detail::after(group_.now(), cache_.options.local_ttl.value_or(Duration::max()));
  const Instant end =
      std::min({hit.expires, hit.loaded + std::min(longest_life(has_value).count(), detail::never),
                local_end});
  if (end <= group_.now() || (!has_tags() && !hit.item.tags.empty())) return std::nullopt;
  Loaded loaded{.lifetime = Duration(end - written),
                .written = written,
                .tier = Tier::shared,
                .size = hit.item.value.size(),
                .tags = hit.item.tags,
                .tags_since = hit.tags_since};
  try {
    if (has_value) loaded.entry = binding_.make_entry(*cache_.tier->space(), key, hit.item.value);
  } catch (...) {
    return std::nullopt;
  }
  return loaded;
}

bool Filler::accept(local::Flight& flight, Loaded& loaded) {
  const bool has_value = loaded.entry != nullptr;
  if (!loaded.tags.empty() && !attach_tags(flight, loaded)) return false;
  mind_size(flight, loaded);
  if (loaded.tier == Tier::shared) return true;
  if (flight.is_fenced) {
    loaded.lifetime = std::min(loaded.lifetime, life_under_fence());
    loaded.is_shareable = false;
  }

  const Duration lifetime =
      local::with_jitter(std::min(loaded.lifetime, longest_life(has_value)), cache_.options.jitter);
  loaded.lifetime = std::min(lifetime, cache_.options.local_ttl.value_or(lifetime));
  if (shared_ != nullptr) {
    shared_->fill(flight,
                  {.kind = has_value ? Item::Kind::value : Item::Kind::absent,
                   .tags = std::move(loaded.tags),
                   .value = std::move(loaded.bytes)},
                  flight.stamp().time,
                  loaded.cacheable && loaded.is_shareable ? lifetime : Duration(0));
  }
  return true;
}

// Until a value is loaded nobody knows its tags, so a reader may have joined the load after one of
// them was invalidated. Such a load is done again, and the third time takes no more readers.
bool Filler::attach_tags(local::Flight& flight, Loaded& loaded) {
  constexpr unsigned most_retries = 2;
  constexpr std::size_t weight_of_a_tag = 96;
  detail::Space& space = *cache_.tier->space();
  const bool is_valid =
      group_.tags().attach(loaded.tags, loaded.tags_since, [&](detail::Tags tags) {
        if (flight.retries < most_retries)
          flight.take_readers_while(std::make_shared<const detail::Tags>(tags));
        if (!loaded.entry) loaded.entry = space.options().type->copy_key(space, flight.key());
        loaded.entry->set_weight(loaded.entry->weight() + weight_of_a_tag * tags.size());
        loaded.entry->set_tags(std::move(tags));
      });
  if (is_valid) return true;
  loaded.cacheable = false;
  if (flight.retries == most_retries) return true;
  if (++flight.retries == most_retries) flight.take_readers_while(nullptr);
  return false;
}

}  // namespace levee::engine
