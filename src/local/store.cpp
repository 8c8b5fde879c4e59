#include "local/store.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include <levee/error.hpp>

#include "local/writer.hpp"

namespace levee::local {
namespace {

/// Entries that handles hold after their store has gone, and the memory that they lie in.
struct Orphans {
  std::unique_ptr<Heap> heap;
  std::vector<std::pair<Entry*, const detail::EntryType*>> entries;
  Heap::Cache blocks;

  void free(Entry& entry, const detail::EntryType& type) noexcept {
    heap->free(blocks, entry.block(), destroy_payload(entry, type));
  }

  /// Returns whether some are still held.
  bool free_released() {
    const Hazards hazards;
    std::erase_if(entries, [&](const auto& orphan) {
      if (is_in_use(*orphan.first, hazards)) return false;
      free(*orphan.first, *orphan.second);
      return true;
    });
    heap->flush(blocks);
    return !entries.empty();
  }
};

}  // namespace

std::shared_ptr<Store> Store::make(detail::StoreOptions store_options) {
  auto store = std::make_shared<Store>(std::move(store_options));
  // A listener or a value's destructor may drop the cache's last owner in the middle of a round.
  store->housekeeping_.emplace([weak = std::weak_ptr(store)] {
    if (const auto alive = weak.lock()) alive->sweeper.tidy(Sweeper::Effort::routine);
    return true;
  });
  return store;
}

Store::Store(detail::StoreOptions store_options)
    : options(std::move(store_options)), pools(*this), wheel(now()), sweeper(*this) {}

Store::~Store() {
  stop_housekeeping();
  const auto orphans = std::make_shared<Orphans>();
  orphans->heap = std::move(heap);
  orphans->heap->end_draining();

  const Hazards hazards;
  const auto dispose = [&](Entry* entry) {
    const detail::EntryType& type = *space_of(*entry).options().type;
    if (is_in_use(*entry, hazards)) {
      orphans->entries.emplace_back(entry, &type);
    } else {
      orphans->free(*entry, type);
    }
  };
  for (std::uint32_t index = 0; index < table.bucket_count(); ++index) {
    table.lock(index).for_each([&](Seat seat) {
      if (seat.load().holds_entry()) dispose(seat.load().entry());
    });
  }
  Lanes::Pause(lanes).for_each([&](Lane& lane) {
    std::ranges::for_each(lane.retired.entries, dispose);
    orphans->heap->flush(lane.blocks);
  });

  if (!orphans->entries.empty()) Chore([orphans] { return orphans->free_released(); }).detach();
}

std::uint16_t Store::add_pool(std::size_t quota) {
  const std::lock_guard guard(lock);
  return pools.add(quota);
}

void Store::check_space_count(std::size_t count) {
  if (count > UINT16_MAX) throw OptionError("a node holds at most 65,535 caches");
}

Space& Store::add_space(Space::Options space_options) {
  const std::lock_guard guard(lock);
  check_space_count(space_count_ + 1);
  std::unique_ptr<Space>& space = spaces_.at(space_count_);
  space = std::make_unique<Space>(*this, static_cast<std::uint16_t>(space_count_),
                                  std::move(space_options));
  ++space_count_;
  return *space;
}

void Store::set_capacity(std::size_t capacity) {
  for (bool reached = false; !reached;) {
    SoleWriter writer(*this);
    reached = pools.step_towards(writer, capacity);
  }
}

}  // namespace levee::local
