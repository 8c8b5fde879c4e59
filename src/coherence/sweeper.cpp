#include "coherence/sweeper.hpp"

#include <algorithm>
#include <utility>

namespace levee::coherence {

std::vector<Sweep> Sweeper::plan(const History& history, Instant now) {
  // A script that takes a few milliseconds.
  constexpr std::size_t most_removals = 2048;
  constexpr Duration mark_lifetime = std::chrono::hours(24 * 7);
  const auto [lineage, applied] = history.applied();

  struct Draft {
    Mark mark;
    std::vector<Sweep::Removal> removals{};
    bool is_closed = false;
  };
  std::vector<Draft> drafts;
  Position earliest = applied;
  std::size_t open = 0;
  for (const Partition& partition : partitions_) {
    std::optional<Mark> mark = Mark::decode(partition.mark, lineage);
    // What lies between such a mark and the history is unknown, so a new one begins.
    if (!mark || mark->through < history.floor()) mark = {history.floor(), history.floor()};
    const bool is_closed = !partition.next_mark.empty() || mark->through > applied;
    drafts.push_back({*mark, {}, is_closed});
    if (!is_closed) earliest = std::min(earliest, mark->through);
    if (!is_closed) ++open;
  }

  for (const History::Entry& entry : history.after(earliest)) {
    if (open == 0) break;
    if (entry.record.empty()) continue;
    std::vector<Draft*> touched;
    for (const Event& event : Record::decode(entry.record).events) {
      if (!event.invalidates_a_key()) continue;
      std::string key = store_key(event.cache, event.id);
      Draft& draft = drafts[partition_of_(key)];
      if (draft.is_closed || entry.position <= draft.mark.through) continue;
      draft.removals.push_back({std::move(key), entry.position});
      if (draft.removals.size() == most_removals) touched.push_back(&draft);
    }
    for (Draft* full : touched) {
      full->mark.through = entry.position;
      full->is_closed = true;
      --open;
    }
  }

  std::vector<Sweep> sweeps;
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    auto& [mark, removals, is_closed] = drafts[i];
    Partition& partition = partitions_[i];
    // With nothing to remove, a sweep still shows whether the mark has been lost or rolled back.
    if (!partition.next_mark.empty() || (removals.empty() && now < partition.due)) continue;
    if (!is_closed) mark.through = applied;
    partition.next_mark = mark.encode(lineage);
    partition.is_behind = mark.through < applied;
    partition.due = detail::after(now, idle_interval_);
    sweeps.push_back(
        {i, partition.mark, partition.next_mark, mark_lifetime, lineage, std::move(removals)});
  }
  return sweeps;
}

bool Sweeper::take(std::size_t index, Found result) {
  Partition& partition = partitions_[index];
  const std::string meant = std::exchange(partition.next_mark, {});
  if (result.has_failed) return false;
  partition.mark = std::move(result.mark);
  if (partition.mark != meant) partition.due = 0;
  return partition.mark == meant && partition.is_behind;
}

}  // namespace levee::coherence
