#include "engine/node_loader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/group/courier.hpp"
#include "local/flight.hpp"

namespace levee::engine {
namespace {

detail::Fetcher through(Filler& filler, detail::Fetcher fetcher) {
  detail::Fetcher outer = fetcher;
  outer.fetch = [&filler, inner = std::move(fetcher)](detail::Space&, auto keys,
                                                      const auto& cancelled) {
    return filler.fetch(inner, keys, cancelled);
  };
  return outer;
}

}  // namespace

NodeLoader::NodeLoader(Cache& cache, std::unique_ptr<Filler> filler, detail::Fetcher fetcher,
                       Context context)
    : NodeCache(*cache.tier->space(), through(*filler, std::move(fetcher)),
                context.group.is_alone()),
      cache_(cache),
      filler_(std::move(filler)),
      context_(std::move(context)) {}

void NodeLoader::dispatch(Flights flights) {
  if (flights.empty()) return;
  // The flights of one read are all alike.
  if (context_.shared == nullptr || flights.front()->needs_source) return load(std::move(flights));
  context_.shared->look_up(*this, std::move(flights));
}

Duration NodeLoader::fence_time() const {
  return std::clamp<Duration>(cache_.options.ttl, std::chrono::seconds(10), std::chrono::hours(24));
}

void NodeLoader::invalidate(std::vector<std::string> ids, Acknowledge done) {
  std::vector<Event> events;
  events.reserve(ids.size());
  for (std::string& id : ids) events.push_back({Event::Kind::key, name(), std::move(id)});
  context_.group.submit(std::move(events), std::move(done));
}

// Waking a worker and being woken by it takes far longer than a local query. A reader may do
// without only if the timeout can stop the load, and so still bounds its wait.
bool NodeLoader::may_run_here() const {
  return cache_.source->is_own_worker() ||
         (cache_.query && context_.shared == nullptr && cache_.source->has_spare_permit());
}

NodeLoader::Flights NodeLoader::run_here(FlightSpan flights) {
  if (cache_.source->is_own_worker()) return cache_.source->run(*this, flights);
  cache_.source->run_or_submit(*this, flights, context_.owner.lock());
  return {};
}

void NodeLoader::limit(const std::shared_ptr<local::Read>& read, Duration timeout) {
  Timers& timers = context_.timers;
  const Timers::Id timer = timers.add(timers.after(timeout), [read, timeout] {
    read->give_up(std::make_shared<Error>(
        ErrorCode::deadline, fmt::format("the read gave up after {} ms", timeout.count())));
  });
  read->at_end([&timers, timer] { timers.cancel(timer); });
}

void NodeLoader::confirm(const std::function<void(bool)>& then) {
  context_.group.courier()->confirm(then);
}

Duration NodeLoader::load_time() const {
  return 2 * std::min(cache_.source->options().timeout, Duration(detail::never));
}

bool NodeLoader::serve(const std::shared_ptr<local::Flight>& flight, const SharedTier::Hit& hit) {
  std::optional<detail::Loaded> loaded = filler_->decode(flight->key(), hit);
  if (!loaded) return false;
  flight->backdate(hit.proof);
  // Before the answer, so that its reader sees the count.
  space().tallies(detail::this_thread()).shared_hits.add();
  if (!answer(*flight, std::move(*loaded))) load({flight});
  return true;
}

}  // namespace levee::engine
