#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace levee::local {

/// How many of an app's callbacks run at once.
std::size_t callback_threads() noexcept;

/// Threads that are started as tasks find the others busy, up to a limit.
class WorkerPool {
 public:
  WorkerPool(const char* name, std::size_t max_threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { close(); }

  /// Raises the limit to that, if it is lower.
  void allow(std::size_t max_threads);

  /// `task` must not throw. After `close` it runs on the caller's thread.
  void post(std::function<void()> task);

  /// Finishes every task and ends the threads. A task may call this, and even destroy the pool.
  void close();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace levee::local
