#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <utility>

#include "admin/http.hpp"

namespace levee::admin {

/// Calls `start(done)`, and returns what `done` is given. Throws Refusal if that takes too long.
template <class T, class Start>
T await(Start start) {
  const auto promise = std::make_shared<std::promise<T>>();
  std::future<T> result = promise->get_future();
  start([promise](T value) { promise->set_value(std::move(value)); });
  if (result.wait_for(std::chrono::seconds(20)) != std::future_status::ready)
    throw Refusal(504, "it has not finished in 20 s, and goes on");
  return result.get();
}

}  // namespace levee::admin
