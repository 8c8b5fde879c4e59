#include "local/writer.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace levee::local {

void Writer::notify(const std::vector<Notice>& notices) const noexcept {
  for (const Notice& notice : notices) {
    try {
      store_.space_of(*notice.entry).options().on_removal(*notice.entry, notice.cause);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the write that caused this has succeeded
    }
  }
}

void Writer::reclaim(std::vector<Entry*> retired) const noexcept {
  struct Freed {
    void* block;
    std::size_t size;
  };
  std::vector<Freed> freed;
  freed.reserve(retired.size());
  std::size_t freed_bytes = 0;

  // Destructors are the app's code, so they run outside the lane.
  const Hazards hazards;
  constexpr std::size_t lookahead = 16;
  std::size_t survivors = 0;
  for (std::size_t i = 0; i < retired.size(); ++i) {
    if (i + lookahead < retired.size()) detail::prefetch_to_write(retired[i + lookahead]);
    Entry& entry = *retired[i];
    if (is_in_use(entry, hazards)) {
      retired[survivors++] = &entry;
    } else {
      freed.push_back(
          {entry.block(), destroy_payload(entry, *store_.space_of(entry).options().type)});
      freed_bytes += freed.back().size;
    }
  }
  retired.resize(survivors);

  store_.lanes.enter(thread_);
  // Blocks that the thread has not reused since last time are of sizes that it does not need.
  if (lane_.blocks.bytes > std::max<std::size_t>(freed_bytes, 4096))
    store_.heap->flush(lane_.blocks);
  for (const auto [block, size] : freed) store_.heap->free(lane_.blocks, block, size);
  Retired& kept = lane_.retired;
  retired.insert(retired.end(), kept.entries.begin(), kept.entries.end());
  kept.entries = std::move(retired);
  kept.survivors += survivors;
  store_.sweeper.expect_leftovers();
  Lanes::leave(lane_);
}

void LaneWriter::end_slowly() noexcept {
  if (lane_.must_settle || !lane_.active) {
    Lanes::leave(lane_);
    SoleWriter writer(store_, now_);
    store_.pools.settle(writer);
  } else {
    finish([&] { Lanes::leave(lane_); });
  }
}

SoleWriter::~SoleWriter() {
  if (!lane_.retired.entries.empty()) store_.sweeper.expect_leftovers();
  finish([&] { store_.lock.unlock(); });
}

}  // namespace levee::local
