#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/engine.hpp"
#include "engine/node_loader.hpp"
#include "engine/set_up.hpp"
#include "engine/validate.hpp"

namespace levee::engine {

/// One change of an engine's options. Until it is committed, what it replaces goes on as before.
class Engine::Reload {
 public:
  Reload(Engine& engine, NodeOptions options)
      : engine_(engine),
        options_(std::move(options)),
        rules_(options_.hot),
        old_sources_(engine.named_sources_),
        old_asides_(engine.aside_caches_),
        old_caches_(engine.caches_) {
    Alerts::check_webhook(options_.webhook);
  }

  void prepare() {
    const std::lock_guard lock(engine_.mutex_);
    const auto no_retries = engine_.set_up_->pause();
    prepare_sources();
    std::erase_if(engine_.caches_, [&](const auto& each) { return !stays(*each.second); });
    std::erase_if(options_.caches, [&](const auto& each) {
      return engine_.caches_.contains(each.first) && !has_no_source(each.second);
    });
    std::vector<Cache*> outgoing;
    for (const auto& [name, cache] : old_caches_) {
      if (engine_.caches_.contains(name)) continue;
      outgoing.push_back(cache);
      // From here on, an invalidation must reach a cache and its successor alike.
      if (cache->loader) cache->loader->share_invalidations();
    }
    // First, since following for a successor begins with a clear of both.
    std::map<std::string, KeyList> keys = keys_to_inherit(outgoing);
    engine_.aside_caches_.clear();
    for (Cache* added : engine_.add_caches(std::move(options_.caches))) {
      added->inherited = std::move(keys[added->name]);
      for (Cache* old : outgoing) name_heir(*old, *added);
    }
  }

  void undo() {
    engine_.group_->with_member([&](const auto&) {
      for (const auto& [name, cache] : old_caches_) cache->tier->heirs.clear();
    });
    settle(old_caches_, old_sources_);
    engine_.aside_caches_ = std::move(old_asides_);
  }

  void commit() {
    settle(engine_.caches_, engine_.named_sources_);
    for (const auto& [name, source] : engine_.named_sources_)
      source->retune(options_.sources.at(name));
    engine_.detector_->census().set_own_rules(rules_);
    engine_.alerts_->set_webhook(options_.webhook);
  }

 private:
  void prepare_sources() {
    Sources sources;
    for (const auto& named : options_.sources) {
      const auto old = old_sources_.find(named.first);
      within("source", named.first, [&] {
        validate(named.second);
        const bool is_same = old != old_sources_.end() &&
                             without_limits(old->second->options()) == without_limits(named.second);
        Source* const source = sources[named.first] =
            is_same ? old->second : &engine_.add_named_source(named.first, named.second);
        // One that cannot be reached must not take the place of one that may work.
        if (!is_same && old != old_sources_.end() && source->server() != nullptr)
          source->server()->advice();
      });
    }
    const std::lock_guard lock(engine_.lists_mutex_);
    engine_.named_sources_ = std::move(sources);
  }

  [[nodiscard]] bool stays(const Cache& cache) const {
    const auto is_same_source = [&](const std::string& name) {
      const auto of = [&](const Sources& all) {
        return all.contains(name) ? all.at(name) : nullptr;
      };
      return of(old_sources_) == of(engine_.named_sources_);
    };
    const auto wanted = options_.caches.find(cache.name);
    return wanted != options_.caches.end() && wanted->second == cache.options &&
           is_same_source(cache.options.source) &&
           std::ranges::all_of(std::views::keys(cache.options.depends_on),
                               [&](const std::string& table) {
                                 return is_same_source(table.substr(0, table.find('.')));
                               });
  }

  /// By the cache's name.
  [[nodiscard]] std::map<std::string, KeyList> keys_to_inherit(
      const std::vector<Cache*>& outgoing) const {
    std::map<std::string, KeyList> keys;
    std::map<std::uint16_t, std::pair<const LocalTier*, KeyList*>> by_space;
    for (const Cache* old : outgoing) {
      const auto successor = options_.caches.find(old->name);
      if (old->loader && successor != options_.caches.end() &&
          successor->second.key == old->options.key && !successor->second.shadow)
        by_space[old->tier->space()->id()] = {old->tier.get(), &keys[old->name]};
    }
    if (by_space.empty()) return keys;
    detail::Space::for_each_held(*engine_.store_,
                                 [&](const detail::Entry& entry, unsigned /*heat*/) {
                                   const auto found = by_space.find(entry.space());
                                   if (found != by_space.end() && entry.has_value())
                                     found->second.second->add(found->second.first->id_of(entry));
                                 });
    return keys;
  }

  void name_heir(Cache& old, Cache& added) const {
    if (old.name == added.name && old.options.key == added.options.key) return;
    const key::Pattern& pattern = added.query->pattern();
    if (old.query ? old.query->pattern().overlaps(pattern) : pattern_of(old)->overlaps(pattern))
      engine_.group_->with_member(
          [&](const auto&) { old.tier->heirs.push_back(added.tier.get()); });
  }

  /// Makes these the engine's, and retires all others.
  void settle(Caches caches, Sources sources) {
    const std::lock_guard lock(engine_.mutex_);
    const auto no_retries = engine_.set_up_->pause();
    engine_.caches_ = std::move(caches);
    engine_.list_caches();
    {
      const std::lock_guard lists(engine_.lists_mutex_);
      engine_.named_sources_ = std::move(sources);
    }
    for (const auto& cache : engine_.every_cache_) {
      const auto kept = engine_.caches_.find(cache->name);
      if (kept == engine_.caches_.end() || kept->second != cache.get()) retire(*cache);
    }
    for (const auto& source : engine_.sources_) {
      const auto kept = engine_.named_sources_.find(source->name());
      if (kept == engine_.named_sources_.end() || kept->second != source.get()) source->retire();
    }

    engine_.set_up_->forget_retired();
  }

  void retire(Cache& cache) const {
    if (!cache.tier || cache.tier->is_retired()) return;
    engine_.group_->retire(*cache.tier);
    if (NodeLoader* const loader = cache.opened()) loader->retire();
  }

  Engine& engine_;
  NodeOptions options_;
  hot::Rules rules_;
  Sources old_sources_;
  std::map<std::string, CacheOptions> old_asides_;
  Caches old_caches_;
};

void Engine::reload(NodeOptions options, const std::function<void()>& switch_over) {
  Reload reload(*this, std::move(options));
  try {
    reload.prepare();
    switch_over();
  } catch (...) {
    reload.undo();
    throw;
  }
  reload.commit();
}

}  // namespace levee::engine
