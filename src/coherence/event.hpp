#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coherence/store_requests.hpp"

namespace levee::coherence {

using detail::Instant;

/// The hash of what an invalidation is about. It is the same on every node.
using Subject = std::uint64_t;

/// The same in every release, since what is stored depends on it.
std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed = 0);

/// An empty name stands for all caches.
Subject cache_subject(std::string_view cache);
Subject key_subject(std::string_view cache, std::string_view id);
Subject tag_subject(std::string_view tag);

/// One thing that the nodes of a group tell each other. The numbers of the kinds are stored.
struct Event {
  enum class Kind : std::uint8_t {
    key = 1,        ///< Of `cache`, `id` is invalid.
    tag = 2,        ///< All that has the tag `id` is.
    clear = 3,      ///< All of `cache` is, or with none, everything. With `number` 1, only perhaps.
    strays = 4,     ///< The keys of `cache` that no row spells are.
    fade = 5,       ///< The entries of `cache` end one by one over `span`. `number` names the fade.
    faded = 6,      ///< That fade, which began at `start`, is over.
    fence = 7,      ///< A key is being written under the fence `number`, which lasts `span`.
    unfence = 8,    ///< It has been.
    heartbeat = 9,  ///< The duties in `id` are done up to a moment after the log's tick `number`.
    order = 10,  ///< The subject `cache` is set to `id` by hand. `number` is the order's version.
    hot = 11,  ///< The key `id` is hot for `span`, until `number` on the log's clock. With no span,
               ///< it is not. A mark by hand says so in `cache`.
  };

  /// The `number` of a `key` or a `clear` that a followed commit has caused.
  static constexpr std::uint64_t by_commit = 2;

  /// A clear for want of knowing what has changed.
  static Event doubt(std::string cache) { return {Kind::clear, std::move(cache), "", 1}; }

  bool operator==(const Event&) const = default;

  Kind kind = Kind::key;
  std::string cache{};
  std::string id{};
  std::uint64_t number = 0;
  Duration span{0};
  struct Stamp {
    bool operator==(const Stamp&) const = default;

    /// Names an unbroken history of the log. Positions compare only within one.
    std::uint64_t lineage = 0;
    Position position = 0;
  } start{};

  [[nodiscard]] bool invalidates_a_key() const {
    return kind == Kind::key || kind == Kind::fence || kind == Kind::unfence;
  }
  /// Nothing if it bears on no shared entry.
  [[nodiscard]] std::optional<Subject> subject() const;
  /// About what it takes in the log.
  [[nodiscard]] std::size_t size() const { return 8 + cache.size() + id.size(); }
};

using Stamp = Event::Stamp;

/// One entry of the log.
struct Record {
  /// Throws Malformed, also for a format that is newer than this release.
  static Record decode(std::string_view text);
  [[nodiscard]] std::string encode() const;

  /// Names the stretch of the log, on one server, that it was appended to.
  std::uint64_t epoch = 0;
  std::uint64_t author = 0;
  std::uint64_t serial = 0;
  std::vector<Event> events{};
};

}  // namespace levee::coherence
