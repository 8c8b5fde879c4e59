#include "engine/local_tier.hpp"

#include <exception>
#include <utility>

#include "coherence/item.hpp"
#include "text/numbers.hpp"

namespace levee::engine {
namespace {

key::Parts parts_of_id(std::string_view id, std::size_t count) {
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

}  // namespace

std::string id_of(const key::Parts& parts) {
  std::string id;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) id += coherence::store_key(parts[i], "");
  return parts.empty() ? id : id + parts.back();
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

void LocalTier::apply(const coherence::Event& event) {
  using enum coherence::Event::Kind;
  detail::Space* const entries = space();
  if (entries == nullptr) return;
  if (event.invalidates_a_key()) {
    erase(event.id);
  } else if (event.kind == coherence::Event::Kind::strays) {
    for (const key::Parts& parts : this->strays.take_all()) erase(parts);
  } else if (event.kind == fade) {
    entries->fade(event.span);
    fade_ = event.number;
  } else if (event.kind == faded && fade_ == event.number) {
    entries->finish_fade();
  } else {
    entries->clear();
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
  if (binding_.make_key)
    return erase(parts_of_id(id, std::max<std::size_t>(binding_.integer_parts.size(), 1)));
  const std::pair wanted(space(), text::read_number<std::uint64_t>(id).value_or(0));
  const auto has_the_hash = [](const detail::Entry& entry, const void* other) {
    const auto& [entries, hash] = *static_cast<decltype(&wanted)>(other);
    return entries->hash_of(entry) == hash;
  };
  space()->erase({wanted.second, space()->id(), &wanted, has_the_hash});
}

}  // namespace levee::engine
