#include "engine/guards/warden.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/guards/degrade.hpp"

namespace levee::engine {
namespace {

Level level_of(Degrade order) {
  return is_a_mode(order) ? Level::healthy : static_cast<Level>(order);
}

Alert mode_alert(std::string source, std::string cache, Degrade mode) {
  const std::string who =
      cache.empty() ? fmt::format("source '{}'", source) : fmt::format("cache '{}'", cache);
  const bool is_over = mode == Degrade::off;
  return {std::move(source), std::move(cache), is_over ? Level::healthy : Level::critical,
          is_over ? who + " is no longer degraded by hand"
                  : fmt::format("{} is set to {} by hand", who, to_string(mode))};
}

}  // namespace

Warden::Warden(std::string name, const SourceOptions& options, const Surroundings& around)
    : name_(std::move(name)), around_(around), gauge_(options.warning_below, options.error_below) {}

void Warden::add(Tenant& tenant) {
  {
    const std::lock_guard lock(mutex_);
    tenants_.push_back(&tenant);
    highest_ = std::max(highest_, tenant.priority);
    set_mode(tenant);
  }
  Degradable(around_.group, "cache", tenant.name).watch([this, &tenant](Degrade mode) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(tenant.own_mode, mode) == mode || std::ranges::count(tenants_, &tenant) == 0)
      return;
    set_mode(tenant);
    around_.alerts.raise(mode_alert(name_, tenant.name, mode));
  });
}

void Warden::remove(Tenant& tenant) {
  const std::lock_guard lock(mutex_);
  std::erase(tenants_, &tenant);
  highest_ = Priority::low;
  for (const Tenant* other : tenants_) highest_ = std::max(highest_, other->priority);
}

void Warden::retune(const SourceOptions& options) {
  const std::lock_guard lock(mutex_);
  gauge_.set_thresholds(options.warning_below, options.error_below);
}

void Warden::obey(Degrade order) {
  const std::lock_guard lock(mutex_);
  const Degrade before = std::exchange(order_, order);
  if (before == order) return;
  for (Tenant* tenant : tenants_) set_mode(*tenant);
  if (is_a_mode(order) || is_a_mode(before))
    around_.alerts.raise(mode_alert(name_, "", is_a_mode(order) ? order : Degrade::off));
  review();
}

void Warden::set_mode(Tenant& tenant) {
  const bool is_essential = tenant.priority == Priority::essential;
  Degrade mode = is_a_mode(order_) && !is_essential ? order_ : Degrade::off;
  if (is_a_mode(tenant.own_mode) && !(is_essential && stops_loads(tenant.own_mode)))
    mode = tenant.own_mode;
  if (tenant.mode.exchange(mode) == mode) return;
  tenant.loader.space().set_hidden(mode == Degrade::fallback_only || mode == Degrade::bypass);
}

// Below critical, a cache stops only to make room for one that matters more.
bool Warden::is_stopped_by_level(Priority priority) const {
  if (priority == Priority::essential) return false;
  return level_ == Level::critical ||
         (priority < highest_ &&
          level_ >= (priority == Priority::low ? Level::warning : Level::error));
}

Warden::Verdict Warden::judge(Tenant& tenant, std::size_t keys, Suspect first) {
  const std::lock_guard lock(mutex_);
  if (stops_loads(tenant.mode))
    return {0,
            tenant.refusal(fmt::format("it is set to {} by hand", to_string(tenant.mode.load())))};
  if (is_stopped_by_level(tenant.priority))
    return {0, tenant.refusal(fmt::format("source '{}' is at level {}", name_, to_string(level_)))};
  if (tenant.priority == Priority::essential || !tenant.circuit.is_open()) return {keys};

  const std::size_t on_trial =
      tenant.circuit.admits(around_.timers.now(), first) ? std::min(keys, tenant.max_batch()) : 0;
  if (on_trial == keys) return {keys};
  if (!tenant.is_misfit) count({.shed = keys - on_trial});
  return {on_trial,
          tenant.refusal(fmt::format("its breaker is open, after calls to source '{}' failed: {}",
                                     name_, tenant.last_failure))};
}

void Warden::note_call(Tenant& tenant, Suspect key, const Error* failure) {
  const Instant now = around_.timers.now();
  const std::lock_guard lock(mutex_);
  if (failure == nullptr) {
    tenant.circuit.succeed(now, key);
    gauge_.add({.successes = 1}, now);
    return;
  }
  last_failure_ = tenant.last_failure = failure->what();
  tenant.is_misfit = tenant.query != nullptr && source::is_a_misfit(failure->cause());
  const bool counts = tenant.circuit.fail(now, key) && !tenant.is_misfit;
  count({.failures = counts ? 1U : 0U, .repeats = counts ? 0U : 1U});
}

void Warden::note_shed(std::size_t keys) {
  const std::lock_guard lock(mutex_);
  count({.shed = keys});
}

void Warden::count(const guard::Gauge::Counts& counts) {
  gauge_.add(counts, around_.timers.now());
  review();
}

void Warden::review() {
  const Instant now = around_.timers.now();
  const Level measured = gauge_.update(now);
  if (measured != Level::healthy && !std::exchange(is_review_due_, true)) {
    around_.timers.add(detail::after(now, guard::Gauge::step), [this] {
      const std::lock_guard lock(mutex_);
      is_review_due_ = false;
      review();
    });
  }
  const Level level = std::max(measured, level_of(order_));
  if (std::exchange(level_, level) == level) return;
  around_.alerts.raise({name_, "", level,
                        level == Level::healthy
                            ? fmt::format("source '{}' is healthy again{}", name_,
                                          gauge_.recent(now).successes > 0
                                              ? ""
                                              : ", as far as is known: no call has tried it lately")
                            : fmt::format("source '{}' is at level {}{}: {}", name_,
                                          to_string(level), effect(), reason(now))});
}

std::string Warden::effect() const {
  const auto stopped = std::ranges::count_if(
      tenants_, [&](const Tenant* tenant) { return is_stopped_by_level(tenant->priority); });
  return stopped == 0
             ? ""
             : fmt::format(", with {} of its {} caches not loading", stopped, tenants_.size());
}

std::string Warden::reason(Instant now) const {
  if (level_ == Level::healthy) return "";
  if (level_ == level_of(order_)) return "it was set by hand";
  const auto [successes, failures, repeats, shed] = gauge_.recent(now);
  if (failures + repeats + shed == 0) return "it is recovering";
  return fmt::format("in the last 5 s, {} of {} calls failed and {} keys were shed{}",
                     failures + repeats, successes + failures + repeats, shed,
                     failures + repeats == 0 ? "" : "; the last failure: " + last_failure_);
}

void Warden::describe(SourceHealth& health) const {
  const std::lock_guard lock(mutex_);
  health.level = level_;
  health.reason = reason(around_.timers.now());
  health.by_hand = order_;
}

void Warden::describe(const Tenant& tenant, CacheHealth& health) const {
  const std::lock_guard lock(mutex_);
  health.by_hand = tenant.mode;
  health.is_stopped = stops_loads(tenant.mode) || is_stopped_by_level(tenant.priority);
  health.is_breaker_open = tenant.priority != Priority::essential && tenant.circuit.is_open();
}

}  // namespace levee::engine
