#include "engine/insight/explain.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "engine/guards/degrade.hpp"
#include "engine/insight/key_texts.hpp"
#include "engine/node_loader.hpp"
#include "local/key_edit.hpp"

namespace levee::engine {
namespace {

/// What one tier has for a key.
struct Holding {
  [[nodiscard]] bool answers() const { return state == "value" || state == "absent"; }

  std::string state = "none";
  std::optional<Duration> age{};
  Duration life_left{0};
  std::size_t bytes = 0;
  std::optional<std::string> value{};
};

/// All that is known of a key of a cache.
struct Findings {
  std::optional<Holding> local{};
  std::optional<Holding> shared{};
  bool is_loading = false;
  bool is_fenced = false;
  std::optional<std::string> filter{};
  std::optional<Invalidation> invalidated{};
  CacheHealth health{};
};

void take_later(std::optional<Invalidation>& last, const std::optional<Invalidation>& other) {
  if (other && (!last || other->time >= last->time)) last = other;
}

Holding holding_of(const detail::Entry& entry, const detail::KeyRef& key,
                   const NodeLoader& loader) {
  const detail::Space& space = loader.space();
  const Instant now = space.now();
  Holding held{.age = entry.age(now),
               .life_left = Duration(entry.deadline() - now),
               .bytes = entry.weight()};
  held.state = space.is_sound(entry, now) ? (entry.has_value() ? "value" : "absent")
               : space.peek_stale(key)    ? "stale"
                                          : "invalid";
  if (entry.has_value() && held.state != "invalid" && loader.binding().show) {
    held.value = loader.binding().show(entry);
    held.bytes = held.value->size();
  }
  return held;
}

void look_locally(const Cache& cache, const std::string& id, Group& group, Findings& found) {
  const NodeLoader* const loader = cache.opened();
  const detail::NewEntry key = loader != nullptr ? cache.tier->key_of(id) : nullptr;
  if (!key) return;
  detail::Space& space = loader->space();
  const detail::KeyRef ref = space.key_of(*key, space.hash_of(*key));
  const detail::Guard entry = space.store().table.find(ref, false);
  found.local = entry && space.holds(*entry) ? holding_of(*entry, ref, *loader) : Holding();
  found.is_loading = local::KeyEdit(space, ref, space.now()).flight() != nullptr;
  found.health = loader->health();
  if (const Filter* const filter = loader->filter()) {
    const std::optional<bool> may_exist = filter->may_have(id);
    found.filter = !may_exist ? "building" : *may_exist ? "may_exist" : "absent";
  }

  std::vector<std::uint64_t> hashes{ref.hash};
  for (const std::string& tag : TagRules(cache.options.tags, cache.parts)
                                    .tags_of(parts_of_id(id, cache.parts.size()), std::nullopt))
    hashes.push_back(coherence::tag_subject(tag));
  if (entry && entry->tags() != nullptr) {
    for (const auto& tag : *entry->tags()) hashes.push_back(tag->subject);
  }
  for (const std::uint64_t hash : hashes)
    take_later(found.invalidated, group.invalidations().find(hash, group.now()));
}

Holding holding_of(const SharedTier::Sighting& seen) {
  using enum coherence::Item::Kind;
  if (seen.has_failed) return {.state = "unreachable"};
  if (!seen.item) return {};
  if (seen.item->kind == lease) return {.state = "lease"};
  return {
      !seen.is_valid             ? "invalid"
      : seen.item->kind == value ? "value"
                                 : "absent",
      seen.age, seen.life_left, seen.item->value.size(),
      seen.is_valid && seen.item->kind == value ? std::optional(seen.item->value) : std::nullopt};
}

std::string summary_of(const Cache& cache, const Findings& found) {
  if (cache.is_aside)
    return "The app fills this cache by itself, so a read goes to Redis or to a copy of its reply.";
  if (!found.local) return "This node has not opened the cache.";
  const Degrade mode = found.health.by_hand;
  if (mode == Degrade::fallback_only)
    return "A read gets the fallback, since the cache is set to fallback_only by hand.";
  if (mode == Degrade::bypass || cache.options.shadow)
    return fmt::format("A read goes to the source, since the cache is {}.",
                       cache.options.shadow ? "a shadow" : "set to bypass by hand");
  const auto answer = [](const Holding& held, const char* tier) {
    return fmt::format("A read gets {} from {}.",
                       held.state == "value" ? "the value" : "\"absent\"", tier);
  };
  if (found.local->answers()) return answer(*found.local, "this node's memory");
  if (found.filter == "absent")
    return "The filter does not know this key, so a read reaches the source only within a small "
           "budget.";
  if (found.shared && found.shared->answers()) return answer(*found.shared, "the shared tier");
  if (found.is_loading || (found.shared && found.shared->state == "lease"))
    return "A read waits for a load that is under way.";
  if (!found.health.is_stopped && !found.health.is_breaker_open)
    return fmt::format("A read loads it from source '{}'.", cache.source->name());
  return fmt::format("The cache is not loading, so a read {}.",
                     found.local->state == "stale" ? "gets the stale value"
                     : cache.options.fallback      ? "gets the fallback"
                                                   : "fails");
}

void add(Explanation& facts, const std::string& tier, const std::optional<Holding>& held) {
  if (!held) return void(facts.emplace_back(tier, nullptr));
  facts.emplace_back(tier + ".state", held->state);
  if (!held->age) return;
  facts.emplace_back(tier + ".age_ms", held->age->count());
  facts.emplace_back(tier + ".expires_in_ms", std::max<std::int64_t>(0, held->life_left.count()));
  facts.emplace_back(tier + ".bytes", static_cast<std::int64_t>(held->bytes));
}

void add(Explanation& facts, const std::optional<Invalidation>& last, Instant now) {
  // In the order of `Invalidation::Cause`.
  constexpr auto causes = std::to_array<std::pair<const char*, const char*>>({
      {"request", "a client or the app invalidated it"},
      {"commit", "a commit changed its row"},
      {"write", "it was written under a fence"},
      {"tag", "one of its tags was invalidated"},
      {"clear", "the whole cache was cleared"},
      {"broad_commit", "a commit that names no keys cleared the cache"},
      {"doubt", "the cache was cleared, as following began or had a gap"},
  });
  if (!last) return void(facts.emplace_back("invalidated", nullptr));
  const auto& [cause, text] = causes.at(static_cast<std::size_t>(last->cause));
  facts.emplace_back("invalidated.ago_ms", std::max<std::int64_t>(0, now - last->time));
  facts.emplace_back("invalidated.cause", std::string(cause));
  facts.emplace_back("invalidated.text", std::string(text));
}

void add(Explanation& facts, const char* name, const std::optional<std::string>& text) {
  text ? facts.emplace_back(name, *text) : facts.emplace_back(name, nullptr);
}

}  // namespace

void explain(Engine& engine, const std::string& key, bool shows_value,
             std::function<void(Explanation)> done) {
  const bool is_hot = engine.detector().is_hot(key);
  const std::vector<KeyTexts::Found> matches = KeyTexts(engine.caches()).find(key);
  if (matches.empty()) {
    return done({{"key", key},
                 {"cache", nullptr},
                 {"summary", std::string(engine.has_redis()
                                             ? "No cache matches, so a server passes it to Redis."
                                             : "No cache matches.")},
                 {"is_hot", is_hot}});
  }
  const Cache& cache = *matches.front().cache;
  const std::string& id = matches.front().id;
  Group& group = engine.group();
  const coherence::Subject subject = coherence::key_subject(cache.name, id);
  Findings found{.invalidated = cache.tier->last_clear(group.now())};
  take_later(found.invalidated, group.invalidations().find(subject, group.now()));
  found.is_fenced = group.with_member(
      [&](const coherence::Member& member) { return member.fences().covers(subject); });
  look_locally(cache, id, group, found);

  auto finish = [=, &cache, &group, done = std::move(done)](const Findings& all) {
    Explanation facts{{"key", key},
                      {"cache", cache.name},
                      {"pattern", cache.options.key},
                      {"source", cache.is_aside ? "" : cache.source->name()},
                      {"summary", summary_of(cache, all)}};
    add(facts, "local", all.local);
    add(facts, "shared", all.shared);
    facts.emplace_back("is_loading", all.is_loading);
    facts.emplace_back("is_hot", is_hot);
    facts.emplace_back("is_fenced", all.is_fenced);
    add(facts, "filter", all.filter);
    cache.is_aside ? facts.emplace_back("ttl_ms", nullptr)
                   : facts.emplace_back("ttl_ms", cache.options.ttl.count());
    add(facts, all.invalidated, group.now());
    const std::optional<Holding>& best = all.local && all.local->value ? all.local : all.shared;
    if (shows_value) add(facts, "value", best ? best->value : std::nullopt);
    done(std::move(facts));
  };
  SharedTier* const shared = found.local ? cache.opened()->shared_tier() : nullptr;
  if (shared == nullptr) return finish(found);
  shared->look_at(cache.name, id, cache.fingerprint,
                  [found, finish = std::move(finish)](const SharedTier::Sighting& seen) mutable {
                    found.shared = holding_of(seen);
                    finish(found);
                  });
}

}  // namespace levee::engine
