#pragma once

#include <mutex>
#include <string>

#include "admin/peers.hpp"
#include "engine/engine.hpp"
#include "log/log.hpp"

namespace levee::admin {

/// The whole group, as this node sees it. It reads the others' notes only while it is being asked.
/// Any thread may use it, and may block briefly.
class Overview {
 public:
  explicit Overview(engine::Engine& engine);

  Json status();
  Json history();
  Json hot();

 private:
  [[nodiscard]] bool hears_others() const;
  // These require the mutex.
  void catch_up();
  /// Moves `read_up_to` past the notes that it gives to `take(note, posted)`.
  template <class Take>
  void read(log::Board board, std::string& read_up_to, Duration oldest, Take take);
  Json merged();
  /// With the first second that some node may not have told of yet.
  std::pair<Timeline, Timeline::Second> timeline();

  engine::Engine& engine_;
  std::mutex mutex_;
  Peers peers_;
  std::chrono::steady_clock::time_point next_reading_;
  std::string states_read_;
  std::string pulses_read_;
};

}  // namespace levee::admin
