#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/group/group.hpp"
#include "hot/adder.hpp"
#include "hot/top.hpp"
#include "log/log.hpp"

namespace levee::engine {

/// Carries a group's counts. Each node appends its reports to a short stream, which the node that
/// sweeps for the group also adds up, and whoever takes over from it reads again. Any thread may
/// use it.
class HotExchange {
 public:
  /// `on_verdicts` is called on the log's thread, with times on this node's clock.
  HotExchange(Group& group, std::function<void(std::vector<hot::Verdict>)> on_verdicts);

  /// Its times are on this node's clock.
  void send(hot::Report report);
  void send(std::vector<TopKey> keys);
  /// Calls `done` once, with the latest chart of each other node.
  void fetch_charts(std::function<void(std::vector<hot::Chart>)> done);

 private:
  /// How far the log's clock is ahead of this node's.
  [[nodiscard]] Instant clock_ahead() const;
  void poll();

  Group& group_;
  log::Log& log_;
  std::function<void(std::vector<hot::Verdict>)> on_verdicts_;

  // These are the log's thread's.
  bool is_polling_ = false;
  hot::Adder adder_;
  std::string read_up_to_;
};

}  // namespace levee::engine
