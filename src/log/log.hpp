#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "coherence/exchange.hpp"
#include "redis/client.hpp"

namespace levee::log {

/// A stream beside the log, of notes that are soon out of date and may be lost.
enum class Board : std::uint8_t { reads, charts, pulses, states };

/// A group's log, in Redis. Any thread may use it; its callbacks come on threads of its own.
class Log {
 public:
  /// With no reply, `error` says why.
  using Exchanged =
      std::function<void(std::optional<coherence::LogReply> reply, std::string error)>;
  using Records = std::vector<std::pair<coherence::Position, std::string>>;

  /// Throws OptionError naming the setting at fault.
  explicit Log(const SharedOptions& options);

  void exchange(coherence::LogRequest request, Exchanged done);
  /// `error` is empty if the log answered.
  void append(const coherence::QuickAppend& append,
              std::function<void(bool has_appended, std::string error)> done);
  /// Waits a while for records after `position`. It gives nothing if it fails.
  void listen(coherence::Position position, std::function<void(std::optional<Records>)> done);
  /// Notes from before that time on the log's clock may go.
  void post(Board board, std::string note, detail::Instant oldest_kept);
  /// The ids and bytes of notes.
  using Posts = std::vector<std::pair<std::string, std::string>>;
  /// Those after an id or a time, or with neither from the start. It gives none if it fails.
  void read(Board board, const std::string& after, std::size_t most,
            std::function<void(const Posts&)> done);

  void schedule(Duration delay, std::function<void()> task) {
    asker_.schedule(delay, std::move(task));
  }

  /// Throws OptionError if the server is out of reach.
  std::vector<std::string> advice();
  void close();

 private:
  std::vector<std::string> keys_;
  std::vector<std::string> boards_;
  redis::Client asker_;
  /// It has a connection of its own, since it is mostly blocked.
  redis::Client listener_;
};

}  // namespace levee::log
