#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "engine/source.hpp"
#include "local/flight.hpp"

namespace levee::engine {

/// Sends a cache's loads through its source's budget.
class NodeLoader final : public Loader {
 public:
  NodeLoader(detail::Space& space, detail::Fetcher fetcher, Source& source, Timers& timers,
             const Executor& executor, std::weak_ptr<void> owner, bool is_cancellable)
      : Loader(space, std::move(fetcher)),
        source_(source),
        timers_(timers),
        executor_(executor),
        owner_(std::move(owner)),
        is_cancellable_(is_cancellable) {}

  void dispatch(Flights flights) override {
    source_.submit(*this, std::move(flights), owner_.lock());
  }
  void deliver(std::function<void()> callback) override { executor_(std::move(callback)); }

 private:
  // Waking a worker and being woken by it takes far longer than a local query. A reader may do
  // without only if the timeout can stop the load, and so still bounds its wait.
  [[nodiscard]] bool may_run_here() const override {
    return source_.is_own_worker() || (is_cancellable_ && source_.has_spare_permit());
  }
  Flights run_here(FlightSpan flights) override {
    if (source_.is_own_worker()) return source_.run(*this, flights);
    source_.run_or_submit(*this, flights, owner_.lock());
    return {};
  }

  void limit(const std::shared_ptr<local::Read>& read, Duration timeout) override {
    const Timers::Id timer = timers_.add(timers_.after(timeout), [read, timeout] {
      read->give_up(std::make_shared<Error>(
          ErrorCode::deadline, fmt::format("the read gave up after {} ms", timeout.count())));
    });
    read->at_end([this, timer] { timers_.cancel(timer); });
  }

  Source& source_;
  Timers& timers_;
  const Executor& executor_;
  std::weak_ptr<void> owner_;
  bool is_cancellable_;
};

}  // namespace levee::engine
