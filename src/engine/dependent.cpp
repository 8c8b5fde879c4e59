#include "engine/dependent.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "engine/source.hpp"
#include "engine/spelling.hpp"

namespace levee::engine {
namespace {

/// Throws unless it finds them all.
std::vector<key::Parts> look_up(source::sql::Reader& reader,
                                const std::vector<key::Parts>& arguments,
                                const source::Cancelled& late) {
  std::vector<key::Parts> found;
  for (const source::sql::Answer& answer : reader.read_all(arguments, late)) {
    if (answer.fetched.status == source::Fetched::Status::failed)
      throw std::runtime_error(answer.fetched.text);
    found.insert(found.end(), answer.keys.begin(), answer.keys.end());
  }
  return found;
}

}  // namespace

// With the wait for its follower's next round, a change is held for under half of the bound.
Dependent::Dependent(LocalTier& tier, Group& group, bool is_aside)
    : tier_(tier), group_(group), is_aside_(is_aside), damper_(tier.max_staleness() * 2 / 5) {}

void Dependent::link(std::vector<Link> links, std::uint64_t fingerprint) {
  links_ = std::move(links);
  minds_spelling_ = std::ranges::any_of(links_, &Link::gives_parts);
  heartbeats_.resize(links_.size());
  tier_.proof.expect_links(links_.size());
  for (const Link& link : links_) {
    const bool is_a_duty = !group_.is_alone() && link.source->server() != nullptr;
    const std::size_t number = duties_.size();
    duties_.push_back(is_a_duty ? &group_.add_duty(coherence::stable_hash(link.watch.table.id,
                                                                          fingerprint + number),
                                                   tier_, number)
                                : nullptr);
  }
  is_linked_ = true;
}

std::span<const Link> Dependent::links() const {
  return is_linked_ ? links_ : std::span<const Link>();
}

bool Dependent::follows_any() const {
  for (std::size_t link = 0; link < links().size(); ++link) {
    if (follows(link)) return true;
  }
  return false;
}

void Dependent::apply(std::size_t link, const follow::Changes::OfWatch& changed,
                      const source::Cancelled& late) {
  if (!follows(link)) return;
  std::vector<Target> targets = targets_of(links_[link], changed, late);
  const Instant now = group_.now();
  const std::lock_guard lock(mutex_);
  std::erase_if(targets, [&](const Target& target) {
    return heartbeats_[link] && !damper_.admit(target, now, *heartbeats_[link]);
  });
  invalidate(std::move(targets));
}

void Dependent::doubt(std::size_t link) {
  if (follows(link)) group_.submit({Event::doubt(tier_.name())}, nullptr);
}

std::optional<Instant> Dependent::tend(std::size_t link, std::optional<Instant> heartbeat) {
  const std::lock_guard lock(mutex_);
  invalidate(damper_.release(group_.now()));
  if (heartbeat) heartbeats_[link] = heartbeat;
  return heartbeats_[link] ? std::optional(damper_.limit(*heartbeats_[link])) : std::nullopt;
}

std::vector<Dependent::Target> Dependent::targets_of(const Link& link,
                                                     const follow::Changes::OfWatch& changed,
                                                     const source::Cancelled& late) {
  using Kind = Event::Kind;
  if (changed.is_whole) return {{Kind::clear, ""}};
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
    if (!arrivals.empty()) targets.emplace_back(Kind::strays, "");
    if (!arrivals.empty() && !link.watch.table.is_unique(link.watch.keys)) {
      std::ranges::move(look_up(*link.spellings, arrivals, late), std::back_inserter(values));
    }
  } catch (const std::exception&) {
    return {{Kind::clear, ""}};
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  for (const key::Parts& parts : values) {
    targets.emplace_back(Kind::key, id_of(parts));
    // An integer key may come from a column of text, as 007.
    key::Parts canonical = parts;
    for (std::string& part : canonical) part = key::canonical_integer(part).value_or(part);
    if (canonical != parts) targets.emplace_back(Kind::key, id_of(canonical));
  }
  return targets;
}

void Dependent::invalidate(std::vector<Target> targets) {
  std::vector<Event> events;
  events.reserve(targets.size());
  for (auto& [kind, id] : targets)
    events.push_back({kind, tier_.name(), std::move(id), is_aside_ ? 0 : Event::by_commit});
  if (!events.empty()) group_.submit(std::move(events), nullptr);
}

std::vector<detail::Loaded> Dependent::fetch(const detail::Fetcher& fetcher,
                                             std::span<const detail::Entry* const> keys,
                                             const source::Cancelled& cancelled) {
  // What is loaded before the cache is linked is cleared when it is.
  if (!is_linked_ || !minds_spelling_) return fetcher.fetch(*tier_.space(), keys, cancelled);
  const bool is_loose =
      std::ranges::any_of(links_, [](const Link& link) { return link.spellings != nullptr; });

  // A key counts as a stray while it loads, so that a new row disowns the load.
  std::vector<key::Parts> parts;
  std::vector<Strays::Ticket> tickets;
  std::vector<key::Parts> displaced;
  for (const detail::Entry* key : keys) {
    parts.push_back(tier_.binding().parts_of(*key));
    if (is_loose) tickets.push_back(tier_.strays.add(parts.back(), displaced));
  }
  for (const key::Parts& each : displaced) tier_.erase(each);

  std::vector<detail::Loaded> loaded = fetcher.fetch(*tier_.space(), keys, cancelled);
  const std::vector<bool> is_stray =
      check_spellings(links_, std::span(parts).first(loaded.size()), loaded, cancelled);
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    if (i < loaded.size() && is_stray[i]) {
      loaded[i].is_shareable = false;
    } else {
      tier_.strays.remove(tickets[i]);
    }
  }
  return loaded;
}

}  // namespace levee::engine
