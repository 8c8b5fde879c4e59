#include "local/worker_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "local/threads.hpp"

namespace levee::local {

std::size_t callback_threads() noexcept {
  return std::max(4U, std::thread::hardware_concurrency());
}

struct WorkerPool::State {
  const char* name = nullptr;
  std::size_t max_threads = 0;
  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> tasks;
  std::vector<std::thread> threads;
  std::size_t idle = 0;
  bool closed = false;

  /// Runs tasks until there are none left and the pool is closed.
  void work() {
    std::unique_lock lock(mutex);
    while (true) {
      ++idle;
      wake.wait(lock, [&] { return closed || !tasks.empty(); });
      --idle;
      if (tasks.empty()) return;
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
  }
};

WorkerPool::WorkerPool(const char* name, std::size_t max_threads)
    : state_(std::make_shared<State>()) {
  state_->name = name;
  state_->max_threads = max_threads;
}

void WorkerPool::allow(std::size_t max_threads) {
  const std::lock_guard lock(state_->mutex);
  state_->max_threads = std::max(state_->max_threads, max_threads);
}

void WorkerPool::post(std::function<void()> task) {
  const std::shared_ptr<State> state = state_;  // the task may destroy the pool
  std::unique_lock lock(state->mutex);
  if (!state->closed && state->tasks.size() >= state->idle &&
      state->threads.size() < state->max_threads) {
    try {
      state->threads.push_back(start_thread(state->name, [state] { state->work(); }));
    } catch (const std::system_error&) {
      state->max_threads = state->threads.size();  // the system allows no more
    }
  }
  if (state->threads.empty()) {
    lock.unlock();
    task();
    return;
  }
  state->tasks.push_back(std::move(task));
  lock.unlock();
  state->wake.notify_one();
}

void WorkerPool::close() {
  const std::shared_ptr<State> state = state_;
  std::vector<std::thread> threads;
  {
    const std::lock_guard lock(state->mutex);
    state->closed = true;
    threads.swap(state->threads);
  }
  state->wake.notify_all();
  for (std::thread& thread : threads) {
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
      state->work();
    } else {
      thread.join();
    }
  }
}

}  // namespace levee::local
