#include "engine/group/group.hpp"

#include <utility>

#include "engine/group/courier.hpp"

namespace levee::engine {

Group::Group(const SharedOptions& options, Timers& timers, const Clock* clock, Listener listener)
    : timers_(timers),
      clock_(clock),
      listener_(std::move(listener)),
      member_(random_number(), *this, options.url.empty(), {}) {
  if (options.url.empty()) return;
  courier_ = std::make_unique<Courier>(*this, options);
  courier_->start();
}

Group::~Group() { close(); }

void Group::add(LocalTier& cache) {
  const std::lock_guard lock(mutex_);
  caches_.emplace(cache.name(), &cache);
  if (member_.proof()) cache.proof.take_from_log(*member_.proof());
  if (courier_) courier_->keep_within(cache.max_staleness());
}

void Group::retire(LocalTier& cache) {
  const std::lock_guard lock(mutex_);
  cache.retire();
  // An invalidation that is still on its way by the old name will no longer reach them.
  cache.clear_heirs();
  std::erase_if(caches_, [&](const auto& each) { return each.second == &cache; });
  // Its follower still points at them.
  for (auto each = duties_.begin(); each != duties_.end();) {
    const auto duty = each++;
    if (&duty->second.cache != &cache) continue;
    duty->second.is_mine = false;
    retired_duties_.insert(duties_.extract(duty));
  }
}

Group::Duty& Group::add_duty(std::uint64_t id, LocalTier& cache, std::size_t link) {
  const double eagerness = static_cast<double>(member_.id() >> 11U) * 0x1p-53;
  const std::lock_guard lock(mutex_);
  return duties_
      .emplace(
          std::piecewise_construct, std::tuple(id),
          std::forward_as_tuple(id, cache, link, coherence::Duty(cache.max_staleness(), eagerness)))
      ->second;
}

void Group::submit(std::vector<Event> events, Acknowledge done) {
  const coherence::Ticket ticket = with_member([&, time = now()](coherence::Member& member) {
    coherence::Ticket last = 0;
    if (!courier_) member.tend(time);
    for (Event& event : events) last = member.submit(std::move(event), time);
    return last;
  });
  if (courier_) return courier_->deliver(ticket, std::move(done));
  if (done) done(Ack::done);
}

void Group::clear(const std::string& cache, Duration spread, Acknowledge done) {
  if (spread <= Duration(0)) return submit({{Event::Kind::clear, cache}}, std::move(done));
  const std::uint64_t number = random_number();
  {
    const std::lock_guard lock(mutex_);
    fades_[number] = {{Event::Kind::faded, cache, "", number}, std::move(done)};
  }
  submit({{Event::Kind::fade, cache, "", number, spread}}, [this, number](Ack ack) {
    // Without its start, the fade's end clears what was loaded during it too.
    const std::lock_guard lock(mutex_);
    if (const auto fade = fades_.find(number); fade != fades_.end() && ack == Ack::done)
      fade->second.end.start = member_.last_acknowledged();
  });
  timers_.add(timers_.after(spread), [this, number] { end_fade(number); });
  if (with_member([&](auto&) { return is_closed_; })) end_fade(number);
}

void Group::end_fade(std::uint64_t number) {
  auto fade = with_member([&](auto&) { return fades_.extract(number); });
  if (fade) submit({std::move(fade.mapped().end)}, std::move(fade.mapped().done));
}

Event Group::order(const std::string& subject, std::string value) {
  // The calendar puts it after any that this node has not heard of yet.
  const Duration time = calendar_time();
  const std::uint64_t version = with_member([&](const coherence::Member& member) {
    const Event* const held = member.orders().find(subject);
    return std::max<std::uint64_t>(time.count(), held != nullptr ? held->number + 1 : 0);
  });
  return {Event::Kind::order, subject, std::move(value), version};
}

void Group::watch_orders(const std::string& subject, std::function<void(std::string_view)> obey) {
  const std::lock_guard lock(mutex_);
  if (const Event* const held = member_.orders().find(subject)) obey(held->id);
  obedient_.emplace(subject, std::move(obey));
}

void Group::beat(std::span<Duty* const> duties, Instant moment) {
  with_member([&](coherence::Member& member) {
    std::vector<std::uint64_t> ids;
    for (const Duty* duty : duties) {
      if (duty->is_mine) ids.push_back(duty->id);
    }
    member.beat(ids, moment);
  });
  courier_->deliver(0, nullptr);
}

void Group::consider_duties() {
  const Instant time = now();
  for (auto& [id, duty] : duties_) {
    const bool is_current =
        member_.is_settled() && member_.proof() >= time - duty.cache.max_staleness().count() / 2;
    if (!duty.state.consider(is_current, member_.members() > 1, time)) continue;
    // The follower skips changes until this is set, so the clear must come after it.
    duty.is_mine = true;
    member_.submit(Event::doubt(duty.cache.name()), time);
  }
}

void Group::close() {
  const auto unfinished = with_member([&](auto&) {
    is_closed_ = true;
    std::vector<std::uint64_t> numbers;
    numbers.reserve(fades_.size());

    for (const auto& [number, fade] : fades_) numbers.push_back(number);
    return numbers;
  });
  for (const std::uint64_t number : unfinished) end_fade(number);
  if (courier_) courier_->close();
}

void Group::apply(const Event& event, Instant time) {
  if (event.invalidates_a_key() || event.kind == Event::Kind::tag)
    invalidations_.note(*event.subject(), Invalidation::cause_of(event), time);
  if (event.kind == Event::Kind::strays)
    invalidations_.note(coherence::cache_subject(event.cache), Invalidation::Cause::commit, time);
  if (event.kind == Event::Kind::tag) {
    last_tag_time_ = now();
    return tags_.invalidate(*event.subject());
  }
  if (event.kind == Event::Kind::hot) {
    const std::uint64_t end = std::min<std::uint64_t>(event.number, detail::never);
    return listener_(event, static_cast<Instant>(end - member_.clock(0)));
  }
  if (event.kind == Event::Kind::order) {
    listener_(event, 0);
    const auto [first, last] = obedient_.equal_range(event.cache);
    for (auto each = first; each != last; ++each) each->second(event.id);
    return;
  }
  if (event.kind != Event::Kind::clear || !event.cache.empty()) {
    const auto [first, last] = caches_.equal_range(event.cache);
    for (auto each = first; each != last; ++each) {
      if (event.kind == Event::Kind::clear || event.kind == Event::Kind::fade)
        each->second->note_clear(Invalidation::cause_of(event), time);
      each->second->apply(event);
    }
    return;
  }
  std::vector<detail::Space*> spaces;
  for (const auto& [name, cache] : caches_) {
    cache->forget_fade();
    cache->note_clear(Invalidation::cause_of(event), time);
    if (cache->space() != nullptr) spaces.push_back(cache->space());
  }
  detail::Space::clear(spaces, cause_of(event));
}

void Group::prove(Instant moment) {
  // Under a stream of invalidations, proofs come far more often than they are needed.
  if (last_spread_ && moment - *last_spread_ < 2) return;
  last_spread_ = moment;
  for (const auto& [name, cache] : caches_) cache->proof.take_from_log(moment);
}

void Group::hear(std::span<const std::uint64_t> duties, std::uint64_t author,
                 std::optional<Instant> moment, Instant now) {
  for (const std::uint64_t id : duties) {
    const auto [first, last] = duties_.equal_range(id);
    for (auto each = first; each != last; ++each) {
      Duty& duty = each->second;
      duty.state.hear(author, member_.id(), now);
      duty.is_mine = duty.state.is_mine();
      if (moment) duty.cache.proof.take_from_link(duty.link, *moment);
    }
  }
}

}  // namespace levee::engine
