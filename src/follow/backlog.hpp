#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "follow/feed.hpp"

namespace levee::follow {

/// A place in a database's log.
using Position = std::uint64_t;

/// What a database knows a transaction by.
struct Commit {
  std::uint64_t number = 0;
  std::string origin{};
};

/// Whether queries see a commit.
using Visibility = std::function<bool(const Commit&)>;

/// What a stream has told and the caches may not hear yet. A commit is in the log before queries
/// see it, and a key invalidated in between would be filled again with the old row.
///
/// It has no I/O, locks or clock.
class Backlog {
 public:
  explicit Backlog(Position start) : reached_(start) {}

  /// The changes of the transaction being read.
  Changes& open();
  /// Ends that transaction, if there is one.
  void close(const Commit& commit);
  /// The stream has told of every commit up to here.
  void reach(Position position);

  /// For a watch that begins, or whose table has changed shape: what has been read and not yet
  /// published may have changed it.
  void doubt(std::size_t watch);
  /// And so may this transaction, whatever the stream will say of it.
  void expect(const Commit& commit, std::size_t watch);

  /// Every commit made by `time` lies before `position`.
  void add_heartbeat(Instant time, Position position);
  /// Gives up what is visible, as judged no earlier than the last heartbeat.
  News publish(const Visibility& is_visible);

  /// Whether some change waits only to be seen.
  [[nodiscard]] bool has_changes() const { return with_changes_ > 0; }
  [[nodiscard]] bool has_reached_a_heartbeat() const;
  /// If so, reading should pause.
  [[nodiscard]] bool is_full() const;

 private:
  struct Pending {
    Commit commit;
    Changes changes;
  };
  struct Heartbeat {
    Instant time;
    Position position;
  };

  void add(Pending pending);

  std::optional<Changes> open_;
  std::vector<Pending> pending_;
  std::size_t with_changes_ = 0;
  std::size_t bytes_ = 0;
  Position reached_;
  std::deque<Heartbeat> heartbeats_;
};

}  // namespace levee::follow
