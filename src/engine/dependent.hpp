#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <levee/detail/key_binding.hpp>
#include <levee/detail/loader.hpp>

#include "engine/links.hpp"
#include "engine/strays.hpp"
#include "follow/damper.hpp"

namespace levee::engine {

using detail::Instant;

/// The side of a cache that followers talk to. It turns the changes of its links into
/// invalidations, and their heartbeats into a proof, which is as old as the oldest of them. It may
/// be linked and opened in either order, once each. Any thread may use it.
class Dependent {
 public:
  Dependent(Duration max_staleness, const Clock* clock);

  void link(std::vector<Link> links);
  /// Returns `fetcher`, made to keep only what a change is sure to invalidate.
  [[nodiscard]] detail::Fetcher open(detail::Space& space, detail::KeyBinding binding,
                                     detail::Fetcher fetcher);

  /// Empty until it is linked.
  [[nodiscard]] std::span<const Link> links() const;
  /// Null until it is opened.
  [[nodiscard]] detail::Space* space() const { return space_; }
  [[nodiscard]] Duration max_staleness() const { return max_staleness_; }

  /// If finding the keys fails, or lasts until `late` says so, it clears the cache instead.
  void apply(std::size_t link, const follow::Changes::OfWatch& changed,
             const source::Cancelled& late);
  /// Applies the held changes that are due, and takes the link's proof if there is a new one.
  void tend(std::size_t link, std::optional<Instant> proof);

 private:
  struct Target {
    enum class Kind : std::uint8_t { key, strays, all };

    auto operator<=>(const Target&) const = default;

    Kind kind;
    key::Parts parts{};
  };

  static std::vector<Target> targets_of(const Link& link, const follow::Changes::OfWatch& changed,
                                        const source::Cancelled& late);
  void invalidate(const Target& target);
  void renew_proof();

  std::vector<detail::Loaded> fetch(const detail::Fetcher& fetcher,
                                    std::span<const detail::Entry* const> keys,
                                    const source::Cancelled& cancelled);

  Duration max_staleness_;
  const Clock* clock_;

  std::vector<Link> links_;
  std::atomic<bool> is_linked_{false};
  /// Whether a key can be spelled in a way that no change would name.
  bool minds_spelling_ = false;
  detail::KeyBinding binding_;
  std::atomic<detail::Space*> space_{nullptr};
  Strays strays_;

  std::mutex mutex_;
  follow::Damper<Target> damper_;
  std::vector<std::optional<Instant>> proofs_;
  std::optional<Instant> proof_;
};

}  // namespace levee::engine
