#include "engine/insight/auditor.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "engine/source.hpp"
#include "engine/validate.hpp"
#include "local/key_edit.hpp"

namespace levee::engine {

struct Auditor::Run {
  Progress progress() {
    const std::lock_guard lock(mutex);
    return state;
  }

  std::mutex mutex;
  Progress state;
};

Auditor::Auditor(const Cache& cache, const detail::Binding& binding, detail::Fetcher fetcher,
                 const Tenant& tenant, const Surroundings& around)
    : cache_(cache),
      space_(*cache.tier->space()),
      binding_(binding),
      fetcher_(std::move(fetcher)),
      tenant_(tenant),
      around_(around) {
  if (cache.options.audit_every) audited_.emplace();
}

void Auditor::start() {
  constexpr std::size_t scheduled_sample = 100;
  if (!cache_.options.audit_every || !can_compare() || cache_.is_closed()) return;
  around_.timers.add(around_.timers.after(*cache_.options.audit_every), [this] {
    if (cache_.is_closed()) return;
    if (!scheduled_ || !scheduled_().is_running)
      scheduled_ = begin(scheduled_sample, 1000 * scheduled_sample);
    start();
  });
}

Auditor::Audit Auditor::audit(std::size_t sample) {
  if (!can_compare())
    throw OptionError(fmt::format("cache '{}' cannot be audited: {}", cache_.name, incomparable));
  if (sample < 1 || sample > largest_sample)
    throw OptionError(fmt::format("sample must be from 1 to {}", largest_sample));
  return begin(sample, SIZE_MAX);
}

Auditor::Audit Auditor::begin(std::size_t sample, std::size_t most_visited) {
  const auto state = std::make_shared<Run>();
  cache_.source->guards().warming_threads.post(
      [=, this, owner = around_.keep_alive()] { run(state, sample, most_visited); });
  return [state] { return state->progress(); };
}

void Auditor::run(const std::shared_ptr<Run>& run, std::size_t sample, std::size_t most_visited) {
  const auto suspects = std::make_shared<std::vector<Suspect>>();
  try {
    std::vector<detail::NewEntry> keys;
    for (const detail::Guard& entry : space_.sample(sample, most_visited))
      keys.push_back(space_.options().type->copy_key(space_, *entry));
    for (std::size_t done = 0; done < keys.size();) {
      if (cache_.is_closed()) throw Error(*detail::shutdown_error());
      CacheHealth health;
      cache_.source->warden().describe(tenant_, health);
      if (health.is_stopped || health.is_breaker_open)
        throw Error(*tenant_.refusal("its source is being spared"));
      // Under `max_rate`, a scan counts as one query.
      const std::size_t count =
          std::min(keys.size() - done, tenant_.reads_sets() ? tenant_.max_batch() : 1);
      done += check(*run, std::span(keys).subspan(done, count), *suspects);
      const std::lock_guard lock(run->mutex);
      run->state.total = keys.size();
      run->state.done = done;
    }
  } catch (...) {
    const std::lock_guard lock(run->mutex);
    run->state.trouble = detail::current_source_error()->what();
  }
  if (suspects->empty()) return finish(*run, {});
  after_grace([this, run, suspects] { finish(*run, *suspects); });
}

std::size_t Auditor::check(Run& run, std::span<const detail::NewEntry> keys,
                           std::vector<Suspect>& suspects) {
  std::vector<detail::Guard> entries;
  std::vector<const detail::Entry*> asked;
  for (const detail::NewEntry& key : keys) {
    // Before the source is asked, so that no entry is newer than its answer.
    entries.push_back(find(*key));
    asked.push_back(key.get());
  }
  std::vector<detail::Loaded> loaded;
  cache_.source->dispatcher().use_spare_permit([&] {
    const source::Cancelled is_late = source::after(cache_.source->options().timeout);
    loaded = fetcher_.fetch(space_, asked, [&] { return is_late() || cache_.is_closed(); });
  });
  if (loaded.empty()) return check(run, keys.first(1), suspects);

  for (std::size_t i = 0; i < loaded.size(); ++i) {
    const bool is_comparable = entries[i] && !loaded[i].error;
    if (is_comparable && differs(*entries[i], loaded[i])) suspects.push_back(entries[i]);
    const std::lock_guard lock(run.mutex);
    if (is_comparable) ++run.state.found.checked;
    if (loaded[i].error) run.state.trouble = loaded[i].error->what();
  }
  return loaded.size();
}

void Auditor::finish(Run& run, const std::vector<Suspect>& suspects) {
  constexpr std::size_t most_named = 20;
  const std::scoped_lock lock(mutex_, run.mutex);
  Comparisons& found = run.state.found;
  for (const Suspect& each : suspects) {
    const bool is_real = is_a_mismatch(*each);
    ++(is_real ? found.mismatches : found.in_flight);
    if (is_real && run.state.ids.size() < most_named)
      run.state.ids.push_back(cache_.tier->id_of(*each));
  }
  run.state.is_running = false;
  if (!audited_) audited_.emplace();
  audited_->checked += found.checked;
  audited_->mismatches += found.mismatches;
  audited_->in_flight += found.in_flight;
  if (found.checked == 0 && !run.state.trouble.empty()) return;

  const bool was_well = trouble_.empty();
  trouble_ =
      found.mismatches == 0
          ? ""
          : fmt::format("an audit of cache '{}' found {} of {} entries that differ from the source",
                        cache_.name, found.mismatches, found.checked);
  if (was_well == trouble_.empty()) return;
  around_.alerts.raise(
      {cache_.source->name(), cache_.name, was_well ? Level::warning : Level::healthy,
       was_well ? trouble_ : fmt::format("an audit of cache '{}' found no mismatch", cache_.name)});
}

void Auditor::note_read(const detail::Entry& key) {
  if (find(key, true)) ++shadow_hits_;
}

bool Auditor::note_load(const local::Flight& flight, const detail::Loaded& loaded) try {
  constexpr std::size_t most_undecided = 10'000;
  const detail::Guard entry = find(flight.key());
  if (!entry) return false;
  if (!can_compare() || entry->written() >= flight.stamp().time) return true;
  const bool is_suspect = differs(*entry, loaded);
  const std::lock_guard lock(mutex_);
  if (is_suspect && undecided_ == most_undecided) return true;
  ++shadowed_.checked;
  if (!is_suspect) return true;
  after_grace([this, entry] {
    const bool is_real = is_a_mismatch(*entry);
    const std::lock_guard inner(mutex_);
    ++(is_real ? shadowed_.mismatches : shadowed_.in_flight);
    --undecided_;
  });
  ++undecided_;
  return true;
} catch (...) {
  return true;  // the app's Codec or operator==
}

void Auditor::describe(CacheHealth& health) const {
  const std::lock_guard lock(mutex_);
  if (audited_) health.audit = {*audited_, trouble_};
  if (cache_.options.shadow) health.shadow = {shadowed_, shadow_hits_};
}

detail::Guard Auditor::find(const detail::Entry& key, bool is_a_use) const {
  const detail::Guard entry =
      space_.store().table.find(space_.key_of(key, space_.hash_of(key)), is_a_use);
  // A copy takes none of the thread's few hazards.
  return entry && space_.is_sound(*entry, space_.now()) ? detail::Guard(&*entry) : detail::Guard();
}

bool Auditor::differs(const detail::Entry& entry, const detail::Loaded& loaded) const {
  if (!entry.has_value() || !loaded.entry) return entry.has_value() || loaded.entry;
  return !binding_.same_value(entry, *loaded.entry);
}

bool Auditor::is_a_mismatch(const detail::Entry& suspect) const {
  if (const detail::Guard entry = find(suspect); entry && &*entry == &suspect) return true;
  // It may only have expired, or been evicted or refreshed.
  const Instant now = space_.now();
  const Instant written = suspect.written();
  const std::array hashes{space_.hash_of(suspect), coherence::cache_subject(cache_.name),
                          coherence::key_subject(cache_.name, cache_.tier->id_of(suspect))};
  return space_.is_proven(written, now) && suspect.is_of(space_.era()) &&
         written > space_.fading_up_to() &&
         (suspect.tags() == nullptr || detail::are_valid(*suspect.tags())) &&
         std::ranges::none_of(hashes, [&](std::uint64_t hash) {
           return around_.group.invalidations().may_have_been(hash, written, now);
         });
}

void Auditor::after_grace(std::function<void()> judge) const {
  around_.timers.add(around_.timers.after(cache_.options.max_staleness), std::move(judge));
}

}  // namespace levee::engine
