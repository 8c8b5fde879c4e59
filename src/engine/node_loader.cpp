#include "engine/node_loader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/group/courier.hpp"
#include "engine/guards/degrade.hpp"
#include "local/key_edit.hpp"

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
                       SharedTier* shared, std::size_t room, const Surroundings& around)
    : NodeCache(*cache.tier->space(), through(*filler, fetcher),
                around.group.is_alone() && !cache.options.bloom),
      cache_(cache),
      filler_(std::move(filler)),
      shared_(shared),
      around_(around),
      dispatcher_(cache.source->dispatcher()),
      tenant_{*this, cache.name, cache.options.priority, cache.query.get()},
      stand_ins_(cache.options, filler_->binding(), tenant_, dispatcher_, around.timers),
      lister_(cache, filler_->binding()),
      warmer_(cache, *this, lister_, room, around),
      auditor_(cache, filler_->binding(), std::move(fetcher), tenant_, around),
      room_(room),
      filtered_(tenant_.refusal("the key is not in its filter, which may be behind, and too many "
                                "such keys are being checked")),
      fallback_only_(tenant_.refusal("it is set to fallback_only by hand")) {
  if (cache.options.bloom && !cache.options.shadow) filter_.emplace(cache, lister_, around);
  time_waits(cache.source->guards().waits);
}

void NodeLoader::start(Saver* saver, Detector& detector) {
  cache_.source->warden().add(tenant_);
  census_ = &detector.census();
  hot_ = detector.add(cache_, *this, room_);
  if (filter_) {
    cache_.tier->set_filter(*filter_);
    filter_->start();
  }
  KeyList saved = saver != nullptr ? saver->add(cache_, warmer_) : KeyList();
  warmer_.start(cache_.inherited.count > 0 ? std::exchange(cache_.inherited, {})
                                           : std::move(saved));
  auditor_.start();
  cache_.tier->loader = this;
}

void NodeLoader::retire() {
  cache_.source->warden().remove(tenant_);
  tenant_.mode = Degrade::bypass;
  space().set_hidden(true);
  space().clear();
  if (filter_) filter_->discard();
}

bool NodeLoader::is_ready() const {
  return warmer_.has_tried() && (!filter_ || filter_->has_tried());
}

std::optional<detail::Outcome> NodeLoader::screen(const detail::Entry& key, bool is_confirmed) {
  if (hot_ != nullptr) census_->note_miss(*hot_, key);
  if (cache_.options.shadow) auditor_.note_read(key);
  const Degrade mode = tenant_.mode;
  if (mode == Degrade::fallback_only) return stand_ins_.for_failure(key, fallback_only_);
  if (!filter_ || mode == Degrade::bypass) return std::nullopt;
  // The proof is read first: it vouches only for what the filter had learned when it was given.
  const std::optional<Instant> proof = cache_.tier->good_proof(space().now());
  // A tag may stand for an insert, of which the filter hears only from the feed.
  const bool is_current = cache_.source->follower() != nullptr && is_confirmed && proof &&
                          (!filler_->has_tags() || proof > around_.group.last_tag_time());
  const Filter::Verdict verdict = filter_->judge(cache_.tier->binding().parts_of(key));
  if (verdict == Filter::Verdict::load) return std::nullopt;
  space().tallies(detail::this_thread()).filtered_reads.add();
  return is_current && verdict == Filter::Verdict::absent ? detail::Outcome{.tier = Tier::local}
                                                          : stand_ins_.for_failure(key, filtered_);
}

void NodeLoader::dispatch(Flights flights) {
  if (flights.empty()) return;
  // The flights of one read are all alike.
  if (!flights.front()->wanted_since) stand_ins_.watch(flights);
  if (shared_ == nullptr || flights.front()->needs_source || tenant_.mode == Degrade::bypass)
    return load(std::move(flights));
  shared_->look_up(*this, std::move(flights));
}

void NodeLoader::load(Flights flights) {
  using enum local::Flight::Urgency;
  Flights unneeded;
  std::erase_if(flights, [&](const auto& flight) {
    auto urgency = background;
    if (flight->is_needed() ||
        !flight->urgency.compare_exchange_strong(urgency, queued_in_background))
      return false;
    unneeded.push_back(flight);
    return true;
  });
  dispatcher_.submit(tenant_, std::move(flights), false);
  dispatcher_.submit(tenant_, std::move(unneeded), true);
}

void NodeLoader::on_joined(const std::shared_ptr<local::Flight>& flight) {
  using enum local::Flight::Urgency;
  const auto was = flight->is_needed() ? needed : flight->urgency.exchange(needed);
  if (was != needed) stand_ins_.watch({&flight, 1});
  if (was == queued_in_background && !flight->has_started()) load({flight});
  stand_ins_.relieve(*flight);
}

detail::Outcome NodeLoader::on_failed(local::Flight& flight, detail::SharedError error) noexcept {
  // Or else each read of the entry would try again at once.
  constexpr Duration pause(250);
  if (flight.basis() && !flight.delays_next_refresh.exchange(true))
    around_.timers.add(around_.timers.after(pause),
                       [entry = flight.basis()] { entry->end_refresh(); });

  // A later reader may have come after the stale value's tag was invalidated.
  flight.take_readers_until(0);
  if (flight.has_finished()) return {.error = std::move(error)};
  return stand_ins_.for_failure(flight.key(), std::move(error));
}

bool NodeLoader::accept(local::Flight& flight, detail::Loaded& loaded) noexcept {
  if (filter_ && loaded.entry) filter_->learn(id_of(flight.key()));
  if (tenant_.mode == Degrade::bypass) loaded.cacheable = false;
  // A shadow keeps the entry that a cache would have served, for as long as that would have.
  if (cache_.options.shadow && flight.is_needed() && auditor_.note_load(flight, loaded)) {
    const detail::KeyRef key = space().key_of(flight.key(), flight.hash());
    local::KeyEdit(space(), key, space().now()).end(flight);
  }
  return filler_->accept(flight, loaded);
}

void NodeLoader::check_degrade(Degrade to) const {
  if (to != Degrade::off && !is_a_mode(to))
    throw OptionError(fmt::format("{} is a level, which only a source has", to_string(to)));
  if (stops_loads(to) && tenant_.priority == Priority::essential)
    throw OptionError(fmt::format("cache '{}' is essential, so it always loads", name()));
}

void NodeLoader::degrade(Degrade to, Acknowledge done) {
  check_degrade(to);
  Degradable(around_.group, "cache", name()).order(to, std::move(done));
}

std::shared_future<Warming> NodeLoader::warm() {
  if (!can_warm())
    throw OptionError(
        fmt::format("cache '{}' has no keys to warm; give it warm or all_keys", name()));
  return warmer_.warm_now();
}

CacheHealth NodeLoader::health() const {
  CacheHealth health{.warming = warmer_.status(), .big_values = filler_->big_values()};
  cache_.source->warden().describe(tenant_, health);
  auditor_.describe(health);
  if (filter_) health.filter = filter_->status();
  return health;
}

Duration NodeLoader::fence_time() const {
  return std::clamp<Duration>(cache_.options.ttl, std::chrono::seconds(10), std::chrono::hours(24));
}

void NodeLoader::invalidate(std::vector<std::string> ids, Acknowledge done) {
  std::vector<Event> events;
  events.reserve(ids.size());
  for (std::string& id : ids) events.push_back({Event::Kind::key, name(), std::move(id)});
  around_.group.submit(std::move(events), std::move(done));
}

// Waking a worker and being woken by it takes far longer than a local query. A reader may do
// without only if the timeout can stop the load, and so still bounds its wait.
bool NodeLoader::may_run_here() const {
  return dispatcher_.is_own_worker() ||
         (cache_.query && shared_ == nullptr && !stand_ins_.serves_stale() &&
          dispatcher_.has_spare_permit(tenant_));
}

NodeLoader::Flights NodeLoader::run_here(FlightSpan flights) {
  if (dispatcher_.is_own_worker()) return dispatcher_.run_nested(tenant_, flights);
  dispatcher_.run_or_submit(tenant_, flights);
  return {};
}

void NodeLoader::limit(const std::shared_ptr<local::Read>& read, Duration timeout) {
  Timers& timers = around_.timers;
  const Timers::Id timer = timers.add(timers.after(timeout), [read, timeout] {
    read->give_up(std::make_shared<Error>(
        ErrorCode::deadline, fmt::format("the read gave up after {} ms", timeout.count())));
  });
  read->at_end([&timers, timer] { timers.cancel(timer); });
}

void NodeLoader::confirm(const std::function<void(bool)>& then) {
  around_.group.courier()->confirm(then);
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
