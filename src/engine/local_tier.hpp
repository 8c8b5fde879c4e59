#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <levee/detail/key_binding.hpp>

#include "coherence/event.hpp"
#include "engine/insight/invalidations.hpp"
#include "engine/proof.hpp"
#include "engine/strays.hpp"

namespace levee::engine {

/// What the group knows a key by: its parts, with colons between them.
std::string id_of(const key::Parts& parts);
/// The reverse, for a key of that many parts.
key::Parts parts_of_id(std::string_view id, std::size_t count);

/// Nothing if `key` does not match.
std::optional<std::string> id_in(const key::Pattern& pattern, std::string_view key);
/// The reverse. Nothing if the pattern cannot spell it.
std::optional<std::string> key_in(const key::Pattern& pattern, std::string_view id);

/// Finds an entry of a space by its hash alone.
class KeyByHash {
 public:
  KeyByHash(const detail::Space& space, std::uint64_t hash) : space_(space), hash_(hash) {}

  /// It refers to this object.
  [[nodiscard]] detail::KeyRef ref() const {
    return {hash_, space_.id(), this, [](const detail::Entry& entry, const void* other) {
              const auto& wanted = *static_cast<const KeyByHash*>(other);
              return wanted.space_.hash_of(entry) == wanted.hash_;
            }};
  }

 private:
  const detail::Space& space_;
  std::uint64_t hash_;
};

inline detail::Space::Cause cause_of(const coherence::Event& clear) {
  return clear == coherence::Event::doubt(clear.cache) ? detail::Space::Cause::doubt
                                                       : detail::Space::Cause::change;
}

class Filter;
class NodeLoader;

/// One cache's entries on this node, as invalidations and proofs reach them.
class LocalTier {
 public:
  LocalTier(std::string name, Duration max_staleness, bool needs_log)
      : proof(needs_log), name_(std::move(name)), max_staleness_(max_staleness) {}

  /// Until then there is nothing to invalidate.
  void open(detail::Space& space, detail::KeyBinding binding);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Duration max_staleness() const { return max_staleness_; }
  /// Null until it is opened.
  [[nodiscard]] detail::Space* space() const { return space_; }
  [[nodiscard]] const detail::KeyBinding& binding() const { return binding_; }
  /// A key with no parts goes by its hash, which only this node knows.
  [[nodiscard]] std::string id_of(const detail::Entry& key) const;

  /// Null if no key of the cache has that id, or it is retired.
  [[nodiscard]] detail::NewEntry key_of(std::string_view id) const;
  /// The cache's proof, if that is still good.
  [[nodiscard]] std::optional<Instant> good_proof(Instant now) const;
  /// It is told of every key that is invalidated from now on.
  void set_filter(Filter& filter) { filter_ = &filter; }

  /// One thread at a time may call these three.
  void apply(const coherence::Event& event);
  void clear_heirs() const;
  void forget_fade() { fade_.reset(); }

  void erase(const key::Parts& parts);

  /// Whoever clears its space says why.
  void note_clear(Invalidation::Cause cause, Instant now) { clears_.note(0, cause, now); }
  [[nodiscard]] std::optional<Invalidation> last_clear(Instant now) const {
    return clears_.find(0, now);
  }

  /// A reload has taken the cache away.
  void retire() { is_retired_ = true; }
  [[nodiscard]] bool is_retired() const { return is_retired_; }

  /// If set, it is told of events first.
  std::function<void(const coherence::Event&)> on_event;
  /// During a reload, caches that take over some of its keys under another name or pattern. Any
  /// event of its own clears them. Set under the group's lock.
  std::vector<LocalTier*> heirs;
  Proof proof;
  Strays strays;
  std::atomic<NodeLoader*> loader{nullptr};

 private:
  void erase(std::string_view id);

  std::string name_;
  Duration max_staleness_;
  detail::KeyBinding binding_;
  std::atomic<detail::Space*> space_{nullptr};
  std::atomic<Filter*> filter_{nullptr};
  std::optional<std::uint64_t> fade_;
  Invalidations clears_{1};
  std::atomic<bool> is_retired_{false};
};

}  // namespace levee::engine
