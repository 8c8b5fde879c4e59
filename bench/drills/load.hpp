#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <span>
#include <vector>

#include "drills/instance.hpp"
#include "drills/shop.hpp"

namespace levee::bench {

/// A read or a write, and then what came of it. Times count from the start of its load.
struct Request {
  Time::duration due{};
  std::int64_t key = 0;
  bool is_write = false;

  int instance = 0;
  Time::duration began{};
  Time::duration committed{};
  Time::duration ended{};
  /// A write has only its version.
  Answer answer{};
};

using Requests = std::vector<Request>;

/// Adds evenly spaced requests, and keeps all in the order in which they are due.
void schedule(Requests& requests, std::int64_t rate, Time::duration from, Time::duration to,
              auto next_key, bool is_write = false) {
  for (std::int64_t i = 0; i < (to - from) * rate / 1s; ++i)
    requests.push_back({from + Time::duration(1s) * i / rate, next_key(), is_write});
  std::ranges::sort(requests, {}, &Request::due);
}

/// Of reads, in milliseconds from when each was due: a reader that starts late has waited too.
inline double latency(std::span<const Request> reads, std::size_t percent) {
  std::vector<Time::duration> times;
  for (const Request& read : reads) times.push_back(read.ended - read.due);
  std::ranges::sort(times);
  return microseconds(times.at((times.size() - 1) * percent / 100)) / 1000;
}

/// Deals the requests to the instances in turn. Each has threads that take its next one when it is
/// due, whether or not earlier ones are done. `meanwhile` is called with the start.
void offer(Requests& requests, const std::vector<Instance*>& instances, Shop& shop,
           const Items& items, auto meanwhile) {
  constexpr std::size_t threads_of_an_instance = 100;
  std::vector<std::atomic<std::size_t>> taken(instances.size());
  std::vector<std::unique_ptr<Client>> clients(threads_of_an_instance * instances.size());
  for (std::size_t i = 0; i < clients.size(); ++i)
    clients[i] = instances[i % instances.size()]->connect();

  // The threads are to be there by then.
  const Time start = now() + 200ms;
  const auto work = [&](Client& client, std::size_t instance) {
    for (std::size_t i = 0;
         (i = taken[instance]++ * instances.size() + instance) < requests.size();) {
      Request& request = requests[i];
      std::this_thread::sleep_until(start + request.due);
      request.instance = static_cast<int>(instance);
      request.began = now() - start;
      if (request.is_write) {
        request.answer.version = shop.update(items, request.key);
        request.committed = now() - start;
        client.invalidate(request.key);
      } else {
        request.answer = client.read({&request.key, 1}).front();
      }
      request.ended = now() - start;
    }
  };
  std::vector<std::future<void>> threads(clients.size());
  for (std::size_t i = 0; i < clients.size(); ++i)
    threads[i] = std::async(std::launch::async, work, std::ref(*clients[i]), i % instances.size());
  meanwhile(start);
  for (auto& thread : threads) thread.get();
}

}  // namespace levee::bench
