#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <levee/clock.hpp>
#include <levee/options.hpp>

#include "follow/changes.hpp"
#include "source/database.hpp"

namespace levee::follow {

using detail::Instant;

/// The longest that a healthy feed's `poll` waits.
inline constexpr Duration poll_interval{20};

/// Commits that queries can now see.
struct News {
  Changes changes{};
  /// There was a commit, of which no more is known.
  bool is_everything = false;
  /// With this, every commit up to then has been reported, except under the watches in `troubles`.
  std::optional<Instant> complete_as_of{};
  std::map<std::size_t, std::string> troubles{};
  /// From this one on, the watches have only now been taken in, and are whole for that reason.
  std::size_t first_new_watch = SIZE_MAX;
  /// Why nothing can be heard.
  std::string outage{};
};

/// What a database's set-up lacks, a sentence each.
struct Review {
  /// Without these it cannot be followed.
  std::vector<std::string> needs{};
  std::vector<std::string> advice{};
};

/// Tells how a database changes. One thread at a time may call `watch` and `poll`.
class Feed {
 public:
  Feed() = default;
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  /// Adds a watch, for a cache that needs proofs younger than `max_staleness`. The next news
  /// that is complete covers all that was read from its table before.
  virtual void watch(Watch watch, Duration max_staleness) = 0;
  /// Returns as soon as there is news. Never waits for the database's writers, except to connect.
  virtual News poll() noexcept = 0;
  /// Lets go of the database.
  virtual void close() noexcept {}
  /// Any thread may call this. Throws OptionError or source::Unreachable.
  virtual Review review(std::span<const Watch> /*watches*/) { return {}; }
};

/// Whether a source with these valid options is followed.
bool is_followed(const SourceOptions& options);

/// The feed of such a source. Its waits end once `stopped` says so.
std::unique_ptr<Feed> open(const SourceOptions& options, source::Database& database,
                           const Clock* clock, source::Cancelled stopped);

}  // namespace levee::follow
