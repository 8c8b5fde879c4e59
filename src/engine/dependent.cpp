#include "engine/dependent.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "engine/spelling.hpp"

namespace levee::engine {
namespace {

/// Throws unless it finds them all.
std::vector<key::Parts> look_up(source::sql::Reader& reader,
                                const std::vector<key::Parts>& arguments,
                                const source::Cancelled& late) {
  std::vector<key::Parts> found;
  for (source::sql::Answer& answer : reader.read_all(arguments, late)) {
    if (answer.fetched.status == source::Fetched::Status::failed)
      throw std::runtime_error(answer.fetched.text);
    found.insert(found.end(), answer.keys.begin(), answer.keys.end());
  }
  return found;
}

}  // namespace

// With the wait for its follower's next round, a change is held for under half of the bound.
Dependent::Dependent(Duration max_staleness, const Clock* clock)
    : max_staleness_(max_staleness), clock_(clock), damper_(max_staleness * 2 / 5) {}

void Dependent::link(std::vector<Link> links) {
  const std::lock_guard lock(mutex_);
  links_ = std::move(links);
  minds_spelling_ = std::ranges::any_of(links_, &Link::gives_parts);
  proofs_.resize(links_.size());
  is_linked_ = true;
  renew_proof();
}

detail::Fetcher Dependent::open(detail::Space& space, detail::KeyBinding binding,
                                detail::Fetcher fetcher) {
  const std::lock_guard lock(mutex_);
  binding_ = std::move(binding);
  space_ = &space;
  proof_.reset();
  renew_proof();
  detail::Fetcher guarded = fetcher;
  guarded.fetch = [this, inner = std::move(fetcher)](detail::Space&, auto keys,
                                                     const auto& cancelled) {
    return fetch(inner, keys, cancelled);
  };
  return guarded;
}

std::span<const Link> Dependent::links() const {
  return is_linked_ ? links_ : std::span<const Link>();
}

void Dependent::apply(std::size_t link, const follow::Changes::OfWatch& changed,
                      const source::Cancelled& late) {
  if (space() == nullptr) return;
  const std::vector<Target> targets = targets_of(links_[link], changed, late);
  const Instant now = detail::read_clock(clock_);
  const std::lock_guard lock(mutex_);
  for (const Target& target : targets) {
    if (!proofs_[link] || damper_.admit(target, now, *proofs_[link])) invalidate(target);
  }
}

void Dependent::tend(std::size_t link, std::optional<Instant> proof) {
  const std::lock_guard lock(mutex_);
  for (const Target& target : damper_.release(detail::read_clock(clock_))) invalidate(target);
  if (proof) proofs_[link] = proof;
  renew_proof();
}

std::vector<Dependent::Target> Dependent::targets_of(const Link& link,
                                                     const follow::Changes::OfWatch& changed,
                                                     const source::Cancelled& late) {
  using enum Target::Kind;
  if (changed.is_whole) return {{all}};
  std::vector<key::Parts> values;
  std::vector<key::Parts> arrivals;
  for (const auto& [parts, is_arrival] : changed.keys) {
    values.push_back(parts);
    if (is_arrival && link.spellings) arrivals.push_back(parts);
  }
  std::vector<Target> targets;
  try {
    if (link.lookup) {
      for (const key::Parts& row : look_up(*link.lookup, std::exchange(values, {}), late)) {
        key::Parts& parts = values.emplace_back();
        for (const std::size_t column : link.lookup_columns) parts.push_back(row.at(column));
      }
    }
    if (!arrivals.empty()) targets.push_back({strays});
    if (!arrivals.empty() && !link.watch.table.is_unique(link.watch.keys)) {
      std::ranges::move(look_up(*link.spellings, arrivals, late), std::back_inserter(values));
    }
  } catch (const std::exception&) {
    return {{all}};
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  for (key::Parts& parts : values) targets.push_back({key, std::move(parts)});
  return targets;
}

void Dependent::invalidate(const Target& target) {
  detail::Space& entries = *space();
  if (target.kind == Target::Kind::all) {
    entries.clear();
  } else if (target.kind == Target::Kind::strays) {
    for (key::Parts& parts : strays_.take_all()) invalidate({Target::Kind::key, std::move(parts)});
  } else if (const detail::NewEntry key = binding_.make_key(entries, target.parts)) {
    entries.erase(entries.key_of(*key, entries.hash_of(*key)));
  }
}

/// Requires the mutex.
void Dependent::renew_proof() {
  if (space() == nullptr || !is_linked_) return;
  // A missing proof sorts first.
  const std::optional<Instant> oldest = proofs_.empty() ? detail::never : std::ranges::min(proofs_);
  if (!oldest || damper_.limit(*oldest) == proof_) return;
  space()->prove(proof_.emplace(damper_.limit(*oldest)));
}

std::vector<detail::Loaded> Dependent::fetch(const detail::Fetcher& fetcher,
                                             std::span<const detail::Entry* const> keys,
                                             const source::Cancelled& cancelled) {
  // What is loaded before the cache is linked is cleared when it is.
  if (!is_linked_ || !minds_spelling_) return fetcher.fetch(*space(), keys, cancelled);
  const bool is_loose =
      std::ranges::any_of(links_, [](const Link& link) { return link.spellings != nullptr; });

  // A key counts as a stray while it loads, so that a new row disowns the load.
  std::vector<key::Parts> parts;
  std::vector<Strays::Ticket> tickets;
  std::vector<key::Parts> displaced;
  for (const detail::Entry* key : keys) {
    parts.push_back(binding_.parts_of(*key));
    if (is_loose) tickets.push_back(strays_.add(parts.back(), displaced));
  }
  for (key::Parts& each : displaced) invalidate({Target::Kind::key, std::move(each)});

  std::vector<detail::Loaded> loaded = fetcher.fetch(*space(), keys, cancelled);
  const std::vector<bool> is_stray =
      check_spellings(links_, std::span(parts).first(loaded.size()), loaded, cancelled);
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    if (i >= loaded.size() || !is_stray[i]) strays_.remove(tickets[i]);
  }
  return loaded;
}

}  // namespace levee::engine
