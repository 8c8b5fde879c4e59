#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/group/group.hpp"
#include "log/log.hpp"

namespace levee::engine {

/// Carries the member's requests to the log and its records back, and tells those who wait for
/// them. One request is out at a time, so whatever comes meanwhile shares the next.
class Courier {
 public:
  Courier(Group& group, const SharedOptions& options);

  /// Waits until the node has caught up with the log or failed to reach it, for a few seconds at
  /// most.
  void start();
  void keep_within(Duration max_staleness);
  /// `task` is called often on the log's thread, until this closes.
  void every_round(std::function<void()> task);
  void schedule(Duration delay, std::function<void()> task) {
    log_.schedule(delay, std::move(task));
  }

  [[nodiscard]] log::Log& log() { return log_; }

  /// Sends what the member has, and calls `done` when it has got as far as `ticket` or has failed.
  void deliver(coherence::Ticket ticket, Acknowledge done);
  /// As `Loader::confirm`.
  void confirm(std::function<void(bool)> then);

  /// Why the log is out of reach. Empty if it is not.
  [[nodiscard]] std::string trouble() const;

  void close();

 private:
  struct Awaited {
    Acknowledge done;
    std::chrono::steady_clock::time_point until;
  };

  using Confirmations = std::vector<std::function<void(bool)>>;

  enum class Purpose : bool { catch_up, append };

  void begin_round();
  void send(Purpose purpose = Purpose::catch_up);
  /// False if what waits needs a request.
  bool append_quickly();
  void take(const std::optional<coherence::LogReply>& reply, const std::string& error);
  void listen();
  /// Of those up to `ticket`.
  void acknowledge(coherence::Ticket ticket, Ack ack);

  Group& group_;
  Duration timeout_;
  std::atomic<Duration> max_staleness_{Duration(1000)};

  mutable std::mutex mutex_;
  std::condition_variable has_answer_;
  std::vector<std::function<void()>> tasks_;
  std::multimap<coherence::Ticket, Awaited> unacknowledged_;
  int joins_in_a_row_ = 0;
  /// Those that the request that is out can answer, and those that came after it went.
  Confirmations confirming_;
  Confirmations to_confirm_;
  bool is_out_ = false;
  bool is_wanted_ = false;
  bool is_listening_ = false;
  bool is_leaving_ = false;
  bool has_left_ = false;
  bool is_closed_ = false;
  std::string trouble_;
  log::Log log_;
};

}  // namespace levee::engine
