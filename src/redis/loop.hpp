#pragma once

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "redis/asio.hpp"
#include "redis/call.hpp"

namespace levee::redis {

/// A client's event loop, and the one lock over its state. Callers' threads take the lock to queue
/// a request, but only the loop's thread touches Asio's objects.
class Loop {
 public:
  void run();
  void stop() { io_.stop(); }

  /// On the loop's thread: does `work` under the lock, and then calls what it has finished.
  template <class Work>
  void turn(const Work& work) {
    std::unique_lock lock(mutex_);
    is_turn_coming_ = true;
    work();
    deliver(lock);
  }

  /// Has `work` done in a turn of its own.
  void post(std::function<void()> work);
  /// Calls `task` without the lock.
  void call_at(Time time, std::function<void()> task);
  /// Under the lock: has `done` called without it.
  void finish(Client::Done done, resp::Reply reply);

  std::mutex& mutex() { return mutex_; }
  asio::io_context& io() { return io_; }

 private:
  using Finished = std::vector<std::pair<Client::Done, resp::Reply>>;

  void deliver(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  asio::io_context io_{1};
  Finished finished_;
  bool is_turn_coming_ = false;
};

}  // namespace levee::redis
