#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <levee/detail/loader.hpp>

#include "engine/group/group.hpp"
#include "engine/links.hpp"
#include "follow/damper.hpp"

namespace levee::engine {

/// The side of a cache that followers talk to. It turns the changes of its links into
/// invalidations, and their heartbeats into proofs. Any thread may use it.
class Dependent {
 public:
  /// For a cache with no source, a `number` in an event names the node of the app that caused it.
  Dependent(LocalTier& tier, Group& group, bool is_aside);

  /// In a group, each link to a server becomes a duty, named after the fingerprint.
  void link(std::vector<Link> links, std::uint64_t fingerprint);

  /// Empty until it is linked.
  [[nodiscard]] std::span<const Link> links() const;
  [[nodiscard]] LocalTier& tier() const { return tier_; }
  /// Null for a link that each node follows for itself.
  [[nodiscard]] Group::Duty* duty(std::size_t link) const { return duties_[link]; }
  [[nodiscard]] bool follows(std::size_t link) const {
    return !tier_.is_retired() && (duty(link) == nullptr || duty(link)->is_mine);
  }

  [[nodiscard]] bool follows_any() const;

  /// If finding the keys fails, or lasts until `late` says so, it clears the cache instead.
  void apply(std::size_t link, const follow::Changes::OfWatch& changed,
             const source::Cancelled& late);
  /// For a gap in the feed.
  void doubt(std::size_t link);
  /// Applies the held changes that are due, and takes the link's heartbeat if there is a new one.
  /// Returns up to when its changes have been applied.
  std::optional<Instant> tend(std::size_t link, std::optional<Instant> heartbeat);

  /// Calls the fetcher, and keeps only what a change is sure to invalidate.
  std::vector<detail::Loaded> fetch(const detail::Fetcher& fetcher,
                                    std::span<const detail::Entry* const> keys,
                                    const source::Cancelled& cancelled);

 private:
  /// The kind of an event, and its key.
  using Target = std::pair<Event::Kind, std::string>;

  static std::vector<Target> targets_of(const Link& link, const follow::Changes::OfWatch& changed,
                                        const source::Cancelled& late);
  void invalidate(std::vector<Target> targets);

  LocalTier& tier_;
  Group& group_;
  bool is_aside_;
  std::vector<Link> links_;
  std::vector<Group::Duty*> duties_;
  std::atomic<bool> is_linked_{false};
  /// Whether a key can be spelled in a way that no change would name.
  bool minds_spelling_ = false;

  std::mutex mutex_;
  follow::Damper<Target> damper_;
  std::vector<std::optional<Instant>> heartbeats_;
};

}  // namespace levee::engine
