#include "engine/insight/vitals.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "engine/engine.hpp"
#include "engine/group/courier.hpp"
#include "engine/insight/node_state.hpp"
#include "engine/node_loader.hpp"
#include "net/host.hpp"

namespace levee::engine {
namespace {

using std::chrono::seconds;

Pulse totals_of(const NodeLoader& loader) {
  const Stats stats = loader.space().stats();
  const std::array<std::uint64_t, Pulse::passed> counts{
      stats.hits + stats.misses, stats.hits,        stats.shared_hits,   stats.filtered_reads,
      loader.merged_reads(),     stats.loaded_keys, stats.loads,         stats.shed_keys,
      stats.failed_keys,         stats.stale_reads, stats.fallback_reads};
  Pulse pulse;
  std::ranges::copy(counts, pulse.counts.begin());
  return pulse;
}

void add_to(Pulse::Times& times, const local::Histogram& histogram) {
  std::ranges::transform(
      times, histogram.counts(), times.begin(),
      [](double sum, std::uint64_t count) { return sum + static_cast<double>(count); });
}

/// Returns the growth, and keeps `now`.
Pulse advance(Pulse& before, const Pulse& now) {
  Pulse growth = now;
  growth.add(std::exchange(before, now), -1);
  // Keys that a call leaves are taken back, and a reload may take a source away.
  const auto clamp = [](auto& counts) {
    for (double& count : counts) count = std::max(count, 0.0);
  };
  clamp(growth.counts);
  clamp(growth.waits);
  clamp(growth.calls);
  return growth;
}

template <class Numbers>
std::string list_of(const Numbers& numbers) {
  return fmt::format("[{:.0f}]", fmt::join(numbers, ","));
}

}  // namespace

Vitals::Vitals(Engine& engine)
    : engine_(engine), name_(fmt::format("{}/{}", net::host_name(), getpid())) {}

void Vitals::start() {
  std::call_once(is_started_, [this] {
    ticks_.emplace(nullptr, "levee-vitals").add(0, [this] {
      take_pulse(1);
      last_tick_ = calendar_time();
      if (!engine_.group().is_alone()) post_state();
      schedule();
    });
  });
}

void Vitals::close() {
  if (ticks_) ticks_->stop();
  if (!std::exchange(has_posted_, false)) return;
  const auto id = engine_.group().with_member([](const auto& member) { return member.id(); });
  engine_.group().courier()->log().post(
      log::Board::states, fmt::format(R"({{"format":{},"id":{},"has_left":true}})", format, id), 0);
}

void Vitals::set_front(const std::string& address, std::function<Front()> front) {
  const std::lock_guard lock(mutex_);
  if (front) name_ = fmt::format("{}:{}", net::host_name(), address.substr(address.rfind(':') + 1));
  front_ = std::move(front);
}

std::optional<Front> Vitals::front() const {
  const std::lock_guard lock(mutex_);
  return front_ ? std::optional(front_()) : std::nullopt;
}

std::vector<Vitals::Beat> Vitals::beats() const {
  const std::lock_guard lock(mutex_);
  return {beats_.begin(), beats_.end()};
}

std::string Vitals::state(std::size_t events) const {
  std::unique_lock lock(mutex_);
  NodeFacts facts{.name = name_,
                  .uptime = calendar_time() - started_,
                  .period = state_period_,
                  .rates = rates_,
                  .events = events};
  lock.unlock();
  facts.log_clock_ahead = log_clock_ahead();
  return node_state(engine_, facts);
}

std::size_t Vitals::members() const {
  return std::max<std::size_t>(
      1, engine_.group().with_member([](const auto& member) { return member.members(); }));
}

Duration Vitals::pulse_period() const {
  constexpr std::size_t most_a_second = 100;
  return seconds((members() + most_a_second - 1) / most_a_second);
}

Duration Vitals::log_clock_ahead() const {
  Group& group = engine_.group();
  return group.with_member([&](const coherence::Member& member) {
    return member.history() == nullptr ? Duration(0)
                                       : Duration(member.clock(group.now())) - calendar_time();
  });
}

// On the calendar's seconds, so that the beats of a group's nodes line up.
void Vitals::schedule() {
  ticks_->add(ticks_->after(seconds(1) - calendar_time() % seconds(1)), [this] {
    tick();
    schedule();
  });
}

void Vitals::tick() {
  const Duration now = calendar_time();
  const Duration span =
      std::clamp<Duration>(now - std::exchange(last_tick_, now), Duration(1), history);
  const Pulse pulse = take_pulse(std::chrono::duration<double>(span).count());
  {
    const std::lock_guard lock(mutex_);
    if (std::ssize(beats_) == history.count()) beats_.pop_front();
    beats_.push_back({now, span, pulse});
  }
  if (engine_.group().is_alone()) return;
  unposted_.pulse.add(pulse);
  unposted_.span += span;
  unposted_.time = now;
  // Ticks are a little uneven.
  const Duration leeway(500);
  if (unposted_.span + leeway >= pulse_period()) post_pulse(std::exchange(unposted_, {}));
  const std::vector<SourceHealth> sources = engine_.health();
  const Level level =
      sources.empty() ? Level::healthy : std::ranges::max(sources, {}, &SourceHealth::level).level;
  state_due_in_ -= span;
  if (std::exchange(level_, level) != level) state_due_in_ /= 10;
  if (state_due_in_ <= leeway) post_state();
}

Pulse Vitals::take_pulse(double seconds_passed) {
  Pulse totals = retired_;
  std::map<const Cache*, Pulse> rates;
  auto before = std::exchange(cache_totals_, {});
  for (const Cache* cache : engine_.caches()) {
    if (cache->opened() == nullptr) continue;
    const Pulse own = cache_totals_[cache] = totals_of(*cache->opened());
    totals.add(own);
    rates[cache].add(advance(before[cache], own), 1 / seconds_passed);
    before.erase(cache);
  }
  for (const auto& [cache, last] : before) {
    retired_.add(last);
    totals.add(last);
  }
  for (const Source* source : engine_.sources()) {
    add_to(totals.waits, source->guards().waits);
    add_to(totals.calls, source->guards().dispatcher.calls());
  }
  const Front served = front().value_or(Front());
  totals.counts[Pulse::passed] = static_cast<double>(served.passed);
  totals.counts[Pulse::copied] = static_cast<double>(served.copied);
  const std::lock_guard lock(mutex_);
  rates_ = std::move(rates);
  return advance(totals_, totals);
}

void Vitals::post_pulse(const Beat& beat) {
  const auto& [counts, waits, calls] = beat.pulse;
  Group& group = engine_.group();
  if (std::ranges::max(counts) == 0 || !group.courier()->trouble().empty()) return;
  const Duration time = beat.time + log_clock_ahead();
  group.courier()->log().post(
      log::Board::pulses,
      fmt::format(
          R"({{"format":{},"id":{},"time":{},"span_ms":{},"counts":{},"waits":{},"calls":{}}})",
          format, group.with_member([](const auto& member) { return member.id(); }), time.count(),
          beat.span.count(), list_of(counts), list_of(waits), list_of(calls)),
      (time - history).count());
}

void Vitals::post_state() {
  constexpr std::size_t group_bytes_a_millisecond = 200;
  constexpr std::size_t events = 10;
  Courier& courier = *engine_.group().courier();
  if (!courier.trouble().empty()) return;

  state_due_in_ = std::clamp<Duration>(
      Duration(members() * state_bytes_ / group_bytes_a_millisecond), seconds(1), longest_period);
  {
    const std::lock_guard lock(mutex_);
    state_period_ = state_due_in_;
  }
  std::string note = state(events);
  state_bytes_ = note.size();
  has_posted_ = true;
  courier.log().post(log::Board::states, std::move(note),
                     (calendar_time() + log_clock_ahead() - state_due_in_ - seconds(10)).count());
}

}  // namespace levee::engine
