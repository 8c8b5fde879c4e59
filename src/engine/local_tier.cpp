#include "engine/local_tier.hpp"

#include <exception>
#include <utility>

#include "coherence/item.hpp"
#include "engine/upkeep/filter.hpp"
#include "text/numbers.hpp"

namespace levee::engine {

key::Parts parts_of_id(std::string_view id, std::size_t count) {
  count = std::max<std::size_t>(count, 1);
  key::Parts parts(1);
  for (; parts.size() < count && !id.empty(); id.remove_prefix(1)) {
    if (id.front() == ':') {
      parts.emplace_back();
      continue;
    }
    if (id.front() == '\\' && id.size() > 1) id.remove_prefix(1);
    parts.back() += id.front();
  }
  parts.back() += id;
  parts.resize(count);
  return parts;
}

std::string id_of(const key::Parts& parts) {
  std::string id;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) id += coherence::store_key(parts[i], "");
  return parts.empty() ? id : id + parts.back();
}

std::optional<std::string> id_in(const key::Pattern& pattern, std::string_view key) {
  std::string scratch;
  const std::optional<std::string_view> rest = pattern.match(key, scratch);
  return rest ? std::optional(id_of(pattern.split(*rest))) : std::nullopt;
}

std::optional<std::string> key_in(const key::Pattern& pattern, std::string_view id) {
  const auto rest = pattern.join(parts_of_id(id, pattern.placeholders().size()));
  return rest ? std::optional(pattern.prefix() + *rest) : std::nullopt;
}

void LocalTier::open(detail::Space& space, detail::KeyBinding binding) {
  binding_ = std::move(binding);
  space_ = &space;
  proof.open(space);
}

std::string LocalTier::id_of(const detail::Entry& key) const {
  return binding_.parts_of ? engine::id_of(binding_.parts_of(key))
                           : std::to_string(space()->hash_of(key));
}

detail::NewEntry LocalTier::key_of(std::string_view id) const try {
  if (is_retired()) return nullptr;
  return binding_.make_key(*space(), parts_of_id(id, binding_.integer_parts.size()));
} catch (const std::exception&) {
  return nullptr;
}

std::optional<Instant> LocalTier::good_proof(Instant now) const {
  const std::optional<Instant> moment = proof.value();
  return moment && space()->is_proven(*moment, now) ? moment : std::nullopt;
}

void LocalTier::apply(const coherence::Event& event) {
  using enum coherence::Event::Kind;
  if (on_event) on_event(event);
  clear_heirs();
  detail::Space* const entries = space();
  if (entries == nullptr) return;
  Filter* const filter = filter_;
  if (event.invalidates_a_key()) {
    if (filter != nullptr) filter->learn(event.id);
    erase(event.id);
  } else if (event.kind == coherence::Event::Kind::strays) {
    for (const key::Parts& parts : this->strays.take_all()) erase(parts);
  } else if (event.kind == fade) {
    if (filter != nullptr) filter->discard();
    entries->fade(event.span);
    fade_ = event.number;
  } else if (event.kind == faded && fade_ == event.number) {
    entries->finish_fade();
  } else {
    entries->clear(cause_of(event));
  }
}

void LocalTier::clear_heirs() const {
  for (const LocalTier* heir : heirs) {
    if (detail::Space* const entries = heir->space()) entries->clear();
  }
}

void LocalTier::erase(const key::Parts& parts) {
  detail::Space& entries = *space();
  try {
    if (const detail::NewEntry key = binding_.make_key(entries, parts))
      entries.erase(entries.key_of(*key, entries.hash_of(*key)));
  } catch (const std::exception&) {
    entries.clear();  // the key's Codec is of another version
  }
}

void LocalTier::erase(std::string_view id) {
  if (binding_.make_key) return erase(parts_of_id(id, binding_.integer_parts.size()));
  space()->erase(KeyByHash(*space(), text::read_number<std::uint64_t>(id).value_or(0)).ref());
}

}  // namespace levee::engine
