#include <levee/detail/space.hpp>

#include <algorithm>
#include <bit>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "local/key_edit.hpp"
#include "local/random.hpp"

namespace levee::detail {
namespace {

using local::KeyEdit;
using local::Lanes;

/// Keeps the thread in its lane, for the lane's free blocks.
class InLane {
 public:
  explicit InLane(Lanes& lanes) : lane_(lanes.enter(this_thread())) {}
  InLane(const InLane&) = delete;
  InLane& operator=(const InLane&) = delete;
  ~InLane() { Lanes::leave(lane_); }

  [[nodiscard]] local::Heap::Cache& blocks() const noexcept { return lane_.blocks; }

 private:
  local::Lane& lane_;
};

/// Visits what a store holds, from any bucket on, for as long as `visit` returns true.
void walk(local::Store& store, std::uint32_t start,
          const std::function<bool(const Entry&, unsigned heat)>& visit) {
  // A split never moves an entry out of the group of buckets whose numbers end in the same bits.
  const std::uint32_t groups = std::bit_floor(store.table.bucket_count());
  std::vector<std::pair<Guard, unsigned>> found;
  for (std::uint32_t step = 0; step < groups; ++step, found.clear()) {
    {
      const std::lock_guard no_splits(store.lock);
      for (std::uint32_t bucket = (start + step) % groups; bucket < store.table.bucket_count();
           bucket += groups) {
        store.table.lock(bucket).for_each([&](local::Seat seat) {
          const Slot slot = seat.load();
          if (!slot.holds_entry() || !store.space_of(*slot.entry()).holds(*slot.entry())) return;
          found.emplace_back(slot.entry(), 2 * slot.hits() + (slot.role() == Role::small ? 0 : 1));
        });
      }
    }
    for (const auto& [entry, heat] : found) {
      if (!visit(*entry, heat)) return;
    }
  }
}

}  // namespace

void Discard::operator()(Entry* entry) const noexcept {
  const std::size_t header = entry->header_size();
  space->deallocate(entry, local::destroy_payload(*entry, *space->options().type) - header);
}

Space::Space(local::Store& store, std::uint16_t id, Options options)
    : table_(store.table),
      clock_(store.options.clock.get()),
      seed_(local::random_number()),
      proven_until_(options.lifetimes.max_staleness ? 0 : never),
      id_(id),
      is_hidden_(options.is_shadow),
      weighs_bytes_(store.options.unit == Unit::bytes),
      prefix_(options.has_tags             ? Entry::Prefix::tagged
              : options.lifetimes.idle_ttl ? Entry::Prefix::idle
              : options.keeps_origin       ? Entry::Prefix::origin
                                           : Entry::Prefix::none),
      store_(store),
      options_(std::move(options)) {
  set_era(0);
}

void Space::set_era(Era era) noexcept {
  // The general way must not see an entry that the quick way has given up, nor the reverse, so the
  // quick way is closed while the era changes.
  constexpr std::uint32_t closed = UINT32_MAX;
  quick_era_ = closed;
  era_ = era;
  const Lifetimes& lifetimes = options_.lifetimes;
  if (!lifetimes.idle_ttl && !lifetimes.refresh_after && !options_.has_tags &&
      !options_.is_strict && !is_hidden_)
    quick_era_ = Entry::kept_of(era);
}

Guard::Parts Space::read_generally(const KeyRef& key) {
  return options_.is_strict ? Guard::Parts() : read_confirmed(key).release();
}

Guard Space::read_confirmed(const KeyRef& key) {
  Guard found = store_.table.find(key, true);
  const Instant time = now();
  Tallies& counts = tallies(this_thread());
  if (!found || !is_usable(*found, time)) {
    counts.misses.add();
    return {};
  }
  count_hit(counts, key.hash, *found);
  note_read(*found, time);
  return found;
}

Guard Space::peek(const KeyRef& key) const {
  Guard found = store_.table.find(key, false);
  if (found && is_usable(*found, now())) return found;
  return {};
}

Guard Space::peek_stale(const KeyRef& key) const {
  Guard found = store_.table.find(key, false);
  const Instant time = now();
  if (!found || !found->has_value() || !is_upheld(*found, time) || is_hidden_) return {};
  const std::optional<Doubt> doubt = doubt_of(*found);
  if (!doubt) return {};
  const Duration staleness = options_.lifetimes.max_staleness.value_or(Duration(0));
  const Instant end = std::min({found->deadline(), doubt->since,
                                std::max(doubt->proven_until, after(found->written(), staleness))});
  return time < after(end, options_.lifetimes.grace) ? std::move(found) : Guard();
}

std::optional<Space::Doubt> Space::doubt_of(const Entry& entry) const {
  const std::lock_guard lock(doubts_mutex_);
  const std::size_t eras_ago = Entry::kept_of(era() - entry.era());
  if (eras_ago > doubts_.size()) return std::nullopt;
  return eras_ago == 0 ? Doubt{never, proven_until_} : doubts_[eras_ago - 1];
}

Entry* Space::allocate(std::size_t payload_size, bool has_value) {
  const std::size_t size = Entry::header_size(prefix_) + payload_size;
  void* block = store_.heap->allocate(InLane(store_.lanes).blocks(), size);
  Entry* entry = Entry::make(block, prefix_, id_, has_value);
  if (weighs_bytes_) entry->set_weight(local::Store::bytes_for(size));
  return entry;
}

void Space::deallocate(Entry* entry, std::size_t payload_size) noexcept {
  store_.heap->free(InLane(store_.lanes).blocks(), entry->block(),
                    entry->header_size() + payload_size);
}

void Space::date(Entry& entry, Instant written, Duration lifetime) const noexcept {
  const Lifetimes& lifetimes = options_.lifetimes;
  lifetime = std::clamp(lifetime, Duration(0), lifetimes.ttl);
  lifetime = local::with_jitter(lifetime, lifetimes.jitter);
  entry.set_times(written, after(written, lifetime));
  if (lifetimes.idle_ttl) {
    entry.idle_deadline().store(after(now(), *lifetimes.idle_ttl), std::memory_order_relaxed);
  }
}

[[gnu::flatten]] void Space::put(NewEntry entry, std::uint64_t hash, Duration lifetime) {
  KeyEdit::apply(*this, key_of(*entry, hash), now(), [&](KeyEdit& edit) {
    date(*entry, edit.now(), lifetime);
    edit.disown_flight();
    edit.store(*entry.release(), true);
  });
}

bool Space::erase(const KeyRef& key) {
  return KeyEdit::apply(*this, key, now(), [&](KeyEdit& edit) {
    edit.disown_flight();
    const Entry* entry = edit.usable_entry();
    const bool had_value = entry != nullptr && entry->has_value();
    edit.erase();
    return had_value;
  });
}

void Space::clear(std::span<Space* const> spaces, Cause cause) {
  // An entry keeps only the low bits of its era, so none may last until those come round again.
  constexpr Era half_cycle = Era{1} << (Entry::era_bits - 1);
  constexpr std::size_t most_doubts = 64;
  if (spaces.empty()) return;
  local::Store& store = spaces.front()->store_;
  local::SoleWriter writer(store);
  const Lanes::Pause pause(store.lanes);
  for (Space* space : spaces) {
    const Era next = space->era() + 1;
    const std::lock_guard lock(space->doubts_mutex_);
    std::vector<Doubt>& doubts = space->doubts_;
    space->set_era(next);
    if (cause == Cause::doubt && space->options_.lifetimes.grace > Duration(0) &&
        next % half_cycle != 0) {
      doubts.insert(doubts.begin(), {writer.now(), space->proven_until_});
      if (doubts.size() > most_doubts) doubts.pop_back();
      continue;
    }
    doubts.clear();
    space->first_held_era_ = next;
    store.sweeper.add_dead_weight(static_cast<std::int64_t>(space->weight()));
    space->tallies_.for_each([](Tallies& tallies) {
      tallies.entries.set(0);
      tallies.weight.set(0);
    });
    if (next % half_cycle == 0) store.sweeper.purge_all(writer);
  }
}

void Space::watch_hits(HitWatcher& watcher) {
  watcher_ = &watcher;
  tallies_.for_each([](Tallies& tallies) { tallies.next_noted.set(0); });
}

void Space::set_hidden(bool is_hidden) {
  const std::lock_guard no_clears(store_.lock);
  is_hidden_ = is_hidden || options_.is_shadow;
  set_era(era());
}

void Space::fade(Duration span) noexcept {
  finish_fade();
  fade_span_ = span.count();
  fading_up_to_ = now();
}

bool Space::is_past_its_turn(const Entry& key, Instant written, Instant now) const noexcept {
  const Instant start = fading_up_to();
  const auto turn =
      static_cast<Instant>((hash_of(key) >> 8U) % static_cast<std::uint64_t>(fade_span_ + 1));
  return written <= faded_up_to_ || now - start > turn;
}

void Space::prove(Instant moment) noexcept {
  if (const auto& staleness = options_.lifetimes.max_staleness) {
    proven_until_.store(after(moment, *staleness), std::memory_order_release);
  }
}

bool Space::set_pinned(const KeyRef& key, bool pinned) {
  KeyEdit edit(*this, key, now());
  const bool is_usable = edit.usable_entry() != nullptr;
  // One that has lost its proof may get it back.
  if (is_usable || (!pinned && edit.has_entry())) edit.set_pinned(pinned);
  return is_usable;
}

void Space::for_each(const std::function<void(const Entry&)>& visit) const {
  for_each_held(store_, [&](const Entry& entry, unsigned /*heat*/) {
    if (entry.space() == id_ && entry.has_value() && is_usable(entry, now())) visit(entry);
  });
}

std::vector<Guard> Space::sample(std::size_t count, std::size_t most_visited) const {
  std::vector<Guard> entries;
  count = std::min(count, size());
  walk(store_, static_cast<std::uint32_t>(local::random_number() >> 32U),
       [&](const Entry& entry, unsigned /*heat*/) {
         if (entries.size() < count && entry.space() == id_ && is_sound(entry, now()))
           entries.emplace_back(&entry);
         return entries.size() < count && --most_visited > 0;
       });
  return entries;
}

void Space::for_each_held(local::Store& store,
                          const std::function<void(const Entry&, unsigned heat)>& visit) {
  walk(store, 0, [&](const Entry& entry, unsigned heat) {
    visit(entry, heat);
    return true;
  });
}

void Space::note_read(const Entry& entry, Instant now) const {
  const Lifetimes& lifetimes = options_.lifetimes;
  if (lifetimes.idle_ttl) {
    // The clock is coarse, so a hot entry is written to once a tick and not on each read.
    const Instant deadline = after(now, *lifetimes.idle_ttl);
    Instant known = entry.idle_deadline().load(std::memory_order_relaxed);
    while (known < deadline && !entry.idle_deadline().compare_exchange_weak(known, deadline)) {
    }
  }
  if (lifetimes.refresh_after && now >= after(entry.written(), *lifetimes.refresh_after) &&
      entry.begin_refresh()) {
    refresh_(entry);
  }
}

std::size_t Space::total(Tally Tallies::* tally) const {
  std::int64_t sum = 0;
  tallies_.for_each([&](const Tallies& tallies) { sum += (tallies.*tally).get(); });
  // While writers are at work, one thread's removal can be seen without another's insertion.
  return static_cast<std::size_t>(std::max<std::int64_t>(sum, 0));
}

Stats Space::stats() const {
  return {.hits = total(&Tallies::hits),
          .misses = total(&Tallies::misses),
          .loads = total(&Tallies::loads),
          .loaded_keys = total(&Tallies::loaded_keys),
          .failed_keys = total(&Tallies::failed_keys),
          .load_time = std::chrono::nanoseconds(total(&Tallies::load_nanoseconds)),
          .evictions = total(&Tallies::evictions),
          .expirations = total(&Tallies::expirations),
          .shared_hits = total(&Tallies::shared_hits),
          .foreign_entries = total(&Tallies::foreign_entries),
          .stale_reads = total(&Tallies::stale_reads),
          .fallback_reads = total(&Tallies::fallback_reads),
          .filtered_reads = total(&Tallies::filtered_reads),
          .shed_keys = total(&Tallies::shed_keys),
          .big_values = total(&Tallies::big_values),
          .oversized_values = total(&Tallies::oversized_values)};
}

}  // namespace levee::detail
