#pragma once

#include <coroutine>
#include <exception>
#include <future>
#include <thread>
#include <utility>
#include <vector>

namespace levee::test {

/// A coroutine that starts at once and reports its end through a future.
struct Task {
  struct promise_type {
    std::promise<void> ended;

    Task get_return_object() { return {ended.get_future()}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() { ended.set_value(); }
    void unhandled_exception() { ended.set_exception(std::current_exception()); }
  };

  std::future<void> ended;
};

/// Starts an asynchronous read. It has joined its loads when this returns.
template <class Reading>
std::future<typename Reading::Answer> start(Reading reading) {
  std::promise<typename Reading::Answer> promise;
  auto future = promise.get_future();
  std::move(reading).then([promise = std::move(promise)](auto answer) mutable {
    promise.set_value(std::move(answer));
  });
  return future;
}

/// Runs `work(index)` on that many threads, and waits for them.
template <class Work>
void in_parallel(int threads, Work work) {
  std::vector<std::jthread> running;
  running.reserve(threads);
  for (int index = 0; index < threads; ++index) running.emplace_back(work, index);
}

}  // namespace levee::test
