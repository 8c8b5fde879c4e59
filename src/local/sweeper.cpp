#include "local/sweeper.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "local/writer.hpp"

namespace levee::local {
namespace {

/// How many buckets are visited under one hold of the store's lock.
constexpr std::uint32_t slice = 64;

}  // namespace

void Sweeper::tidy(Effort effort) {
  // A listener may ask for a clean-up, and the one that called it will see to that.
  thread_local const Sweeper* tidying = nullptr;
  if (tidying == this) return;
  const struct Restore {
    const Sweeper* outer;
    ~Restore() { tidying = outer; }
  } restore{std::exchange(tidying, this)};

  {
    SoleWriter writer(store_);
    if (has_leftovers_.exchange(false) || store_.pools.has_active_lanes() ||
        effort == Effort::thorough) {
      gather_lanes(writer);
    }
    store_.wheel.begin_turn(writer.now());
  }
  expire();
  purge(effort);
  for (bool more = true; more;) {
    SoleWriter writer(store_);
    more = compact(writer, slice) || store_.pools.drop_stale_tickets();
    if (!more) writer.reclaim_at_end();
  }
  const SoleWriter writer(store_);
  store_.heap->flush(writer.lane().blocks);
  store_.heap->release_empty_pages();
}

/// Takes over what the threads have left in their lanes, so that an idle one holds nothing back.
void Sweeper::gather_lanes(SoleWriter& writer) {
  const Lanes::Pause pause(store_.lanes);
  store_.pools.recall(pause);
  std::vector<Entry*>& gathered = writer.lane().retired.entries;
  pause.for_each([&](Lane& lane) {
    store_.heap->flush(lane.blocks);
    if (&lane == &writer.lane()) return;
    const Retired retired = std::exchange(lane.retired, {});
    gathered.insert(gathered.end(), retired.entries.begin(), retired.entries.end());
  });
}

void Sweeper::expire() {
  std::vector<std::uint32_t> due;
  for (bool more = true; more; due.clear()) {
    SoleWriter writer(store_);
    more = store_.wheel.advance(due);
    for (const std::uint32_t bucket : due) store_.table.prefetch_bucket_to_write(bucket);
    for (const std::uint32_t bucket : due) store_.wheel.schedule(bucket, sweep(writer, bucket));
  }
}

void Sweeper::purge(Effort effort) {
  // A walk over the whole table for a few entries can wait some seconds for more.
  constexpr unsigned patience = 20;
  const unsigned rounds = rounds_with_dead_ = dead_weight_ > 0 ? rounds_with_dead_ + 1 : 0;
  for (std::uint32_t bucket = 0; dead_weight_ > 0;) {
    SoleWriter writer(store_);
    if (bucket == 0 && effort == Effort::routine && rounds % patience != 0 &&
        dead_weight_ < store_.pools.weight() / 16) {
      return;
    }
    const std::uint32_t end = std::min(bucket + slice, store_.table.bucket_count());
    if (bucket == end) return;
    while (bucket < end) sweep(writer, bucket++);
  }
}

bool Sweeper::purge_some(SoleWriter& writer) noexcept {
  const std::int64_t dead = dead_weight_.load(std::memory_order_relaxed);
  if (dead <= 0 || dead < store_.pools.weight() / 16) return false;
  for (std::uint32_t step = 0; step < slice; ++step) {
    purge_cursor_ = (purge_cursor_ + 1) % store_.table.bucket_count();
    sweep(writer, purge_cursor_);
    if (dead_weight_.load(std::memory_order_relaxed) < dead) return true;
  }
  return false;
}

void Sweeper::purge_all(SoleWriter& writer) noexcept {
  for (std::uint32_t bucket = 0; bucket < store_.table.bucket_count(); ++bucket) {
    sweep(writer, bucket);
  }
}

detail::Instant Sweeper::sweep(SoleWriter& writer, std::uint32_t bucket) noexcept {
  Table::Chain chain = store_.table.lock(bucket);
  chain.for_each([](Seat seat) { detail::prefetch(seat.load().entry()); });
  while (true) {
    detail::Instant earliest = detail::never;
    const Seat ended = chain.find([&](Seat seat) {
      if (!seat.load().holds_entry()) return false;
      const Entry& entry = *seat.load().entry();
      const Space& space = store_.space_of(entry);
      const detail::Instant deadline = space.held_until(entry);
      earliest = std::min(earliest, deadline);
      return deadline <= writer.now() || !space.holds(entry);
    });
    if (!ended) return earliest;

    const Slot slot = ended.load();
    Entry& entry = *slot.entry();
    Space& space = store_.space_of(entry);
    chain.remove(ended);
    store_.pools.totals(space.pool_of(entry)).add(slot.role(), -1, -std::int64_t{entry.weight()});
    writer.release(space, entry, RemovalCause::expired);
  }
}

void Sweeper::compact_some(SoleWriter& writer, std::size_t evicted) noexcept {
  // At this pace a walk is over before another 2% of the entries have gone.
  compact(writer, 16 * evicted);
}

bool Sweeper::compact(SoleWriter& writer, std::size_t buckets) noexcept {
  if (store_.options.unit != detail::Unit::bytes) return false;
  Heap& heap = *store_.heap;
  if (!is_compacting_) {
    stubborn_slack_ = std::min(stubborn_slack_, heap.slack());
    const std::size_t tolerated = std::max<std::size_t>(store_.pools.capacity() / 32, 256 << 10);
    if (heap.slack() < stubborn_slack_ + tolerated) return false;
    const Lanes::Pause pause(store_.lanes);
    pause.for_each([&](Lane& lane) { heap.flush(lane.blocks); });
    heap.begin_draining();
    is_compacting_ = true;
    compaction_cursor_ = 0;
  }
  for (; buckets > 0 && compaction_cursor_ < store_.table.bucket_count(); --buckets) {
    store_.table.lock(compaction_cursor_++).for_each([&](Seat seat) {
      move_if_draining(writer, seat);
    });
  }
  if (compaction_cursor_ < store_.table.bucket_count()) return true;
  // The pages stay closed for one more call, by when the old copies have been freed.
  constexpr std::uint32_t walked = UINT32_MAX;
  if (std::exchange(compaction_cursor_, walked) != walked) {
    writer.reclaim_at_end();
    return true;
  }
  heap.end_draining();
  is_compacting_ = false;
  stubborn_slack_ = heap.slack();
  return false;
}

void Sweeper::move_if_draining(SoleWriter& writer, Seat seat) noexcept {
  const Slot slot = seat.load();
  if (!slot.holds_entry()) return;
  Entry& entry = *slot.entry();
  const Space& space = store_.space_of(entry);
  const std::size_t size = space.block_size(entry);
  if (space.options().type->destroy != nullptr || !store_.heap->is_draining(&entry, size)) return;

  const Entry* copy = entry.copy_to(store_.heap->allocate(writer.lane().blocks, size));
  std::memcpy(copy->payload(), entry.payload(), size - entry.header_size());
  seat.store(Slot(copy, slot.role(), slot.serial(), slot.hits()));
  writer.retire(entry);
}

}  // namespace levee::local
