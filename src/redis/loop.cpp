#include "redis/loop.hpp"

#include <memory>

namespace levee::redis {

void Loop::run() {
  const auto guard = asio::make_work_guard(io_);
  io_.run();
}

void Loop::post(std::function<void()> work) {
  asio::post(io_, [this, work = std::move(work)] { turn(work); });
}

void Loop::call_at(Time time, std::function<void()> task) {
  asio::post(io_, [this, time, task = std::move(task)]() mutable {
    const auto timer = std::make_shared<asio::steady_timer>(io_, time);
    timer->async_wait([timer, task = std::move(task)](IoError) { task(); });
  });
}

void Loop::finish(Client::Done done, resp::Reply reply) {
  finished_.emplace_back(std::move(done), std::move(reply));
  if (!std::exchange(is_turn_coming_, true)) post([] {});
}

// What these calls finish in their turn waits for the next, or a caller that tries again whenever
// it is refused would keep the loop from its sockets.
void Loop::deliver(std::unique_lock<std::mutex>& lock) {
  Finished finished = std::exchange(finished_, {});
  is_turn_coming_ = false;
  lock.unlock();
  for (auto& [done, reply] : finished) std::exchange(done, nullptr)(std::move(reply));
}

}  // namespace levee::redis
