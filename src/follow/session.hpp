#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "follow/backlog.hpp"
#include "follow/tap.hpp"
#include "source/sql/database.hpp"

namespace levee::follow {

/// One unbroken reading of a server's log, from the moment that it is made. It has two connections:
/// the stream, for one thread, and one for questions, for another. Whatever a member throws ends
/// it.
class Session {
 public:
  struct Heartbeat {
    /// Past every commit made before it was asked for.
    Position position;
    Visibility is_visible;
    /// Watches whose tables have changed in ways that the stream does not tell.
    std::vector<std::size_t> reshaped{};
  };

  /// How to follow a watch from now on.
  struct Inspection {
    Taps taps{};
    /// Transactions in progress that the stream may not tell of in full.
    std::vector<Commit> in_doubt{};
    /// Why it cannot be followed.
    std::string trouble{};
  };

  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  [[nodiscard]] virtual Position start() const = 0;

  /// Waits for the stream's next message, which lasts until the next call.
  virtual std::string_view receive(const source::Cancelled& cancelled) = 0;
  virtual void decode(std::string_view message, const Taps& taps, Backlog& backlog) = 0;

  /// Called, while nothing is being decoded, when taps have been replaced.
  virtual void note_new_taps() {}

  virtual source::sql::Connection& questions() = 0;
  virtual Visibility visibility() = 0;
  virtual Heartbeat heartbeat(std::span<const Watch> watches) = 0;
  /// An inspection for each of the `wanted` watches.
  virtual std::vector<Inspection> inspect(std::span<const Watch> watches,
                                          std::span<const std::size_t> wanted) = 0;
};

/// How one kind of server is followed.
struct Protocol {
  /// What should be quick gives up when `late` says so, and the rest when `stopped` does.
  std::unique_ptr<Session> (*connect)(const source::sql::Database&,
                                      const source::Cancelled& stopped,
                                      const source::Cancelled& late);
  Review (*review)(const source::sql::Database&, source::sql::Connection&, std::span<const Watch>);
};

/// Sentences as one message.
std::string in_one(const std::vector<std::string>& needs);
/// Throws them, if there are any.
void require_none(const std::vector<std::string>& needs);

/// Why a watch no longer fits its table, which may be gone. Empty if it does.
std::string misfit(const Watch& watch, const std::optional<source::Table>& now);

/// The tap on a watch's own table, as it is now.
Tap tap_for(std::size_t number, const Watch& watch, const source::Table& now);

}  // namespace levee::follow
