#include "coherence/history.hpp"

#include <algorithm>
#include <utility>

#include "coherence/safeguards.hpp"

namespace levee::coherence {
namespace {

Position floor_in(const std::unordered_map<Subject, Position>& floors, Subject subject) {
  const auto found = floors.find(subject);
  return found == floors.end() ? 0 : found->second;
}

void raise(Position& floor, Position position) { floor = std::max(floor, position); }

std::size_t bytes_of(const History::Entry& entry) {
  constexpr std::size_t for_each_subject = 8;
  return sizeof entry + entry.record.size() + for_each_subject * entry.subjects.size();
}

}  // namespace

std::uint64_t fence_id(const Event& fence) {
  return stable_hash(fence.id, cache_subject(fence.cache) ^ fence.number);
}

Position floor_of(const Event& event, std::uint64_t lineage) {
  return event.kind == Event::Kind::faded && event.start.lineage == lineage ? event.start.position
                                                                            : 0;
}

History::History(std::uint64_t lineage, const LogReply::Snapshot& snapshot, const Limits& limits)
    : limits_(limits),
      lineage_(lineage),
      applied_(snapshot.start),
      start_(snapshot.start),
      floor_(snapshot.start) {
  if (!keeps(Safeguard::floors_for_newcomers)) return;
  cleared_.insert(snapshot.cleared.begin(), snapshot.cleared.end());
  for (const auto& [tag, position] : snapshot.tags) raise_tag(tag, position);
}

void History::add(Position position, const Record& record, std::string_view bytes, Instant now) {
  Entry entry{position, now, record.author, {}, {}};
  for (const Event& event : record.events) {
    const std::optional<Subject> subject = event.subject();
    if (!subject || event.kind == Event::Kind::fade) continue;
    if (event.invalidates_a_key()) {
      entry.subjects.push_back(*subject);
      if (event.kind == Event::Kind::unfence) entry.subjects.push_back(fence_id(event));
    } else if (event.kind == Event::Kind::tag) {
      raise_tag(*subject, position);
    } else {
      const Position start = floor_of(event, lineage_);
      raise(cleared_[*subject], start == 0 ? position : start);
    }
  }
  for (const Subject subject : entry.subjects) keys_[subject] = position;
  if (!entry.subjects.empty()) entry.record = bytes;
  bytes_ += bytes_of(entries_.emplace_back(std::move(entry)));
  applied_ = position;
  forget_old(now);
}

void History::forget_old(Instant now) {
  for (; !entries_.empty() &&
         (bytes_ > limits_.bytes || now - entries_.front().time > limits_.age.count());
       entries_.pop_front()) {
    const Entry& entry = entries_.front();
    for (const Subject subject : entry.subjects) {
      if (const auto found = keys_.find(subject);
          found != keys_.end() && found->second == entry.position)
        keys_.erase(found);
    }
    start_ = entry.position;
    if (!entry.subjects.empty() && keeps(Safeguard::floor_of_history)) floor_ = entry.position;
    bytes_ -= bytes_of(entry);
  }
}

void History::raise_tag(Subject tag, Position position) {
  Position& floor = tags_[tag];
  if (std::exchange(floor, std::max(floor, position)) == 0 && tag != 0)
    tags_in_order_.emplace_back(tag, position);
  while (tags_in_order_.size() > limits_.tags) {
    const auto [oldest, then] = tags_in_order_.front();
    tags_in_order_.pop_front();
    if (const Position latest = tags_[oldest]; latest != then) {
      tags_in_order_.emplace_back(oldest, latest);
    } else {
      tags_.erase(oldest);
      raise(tags_[0], then);
    }
  }
}

bool History::upholds(const Item& item, Subject cache, Subject key,
                      const std::optional<Mark>& mark) const {
  const Position stamp = item.stamp.position;
  const auto is_past = [&](const Floors& floors, Subject subject) {
    return stamp >= floor_in(floors, subject);
  };
  const auto has_tag = [&](Subject tag) { return is_past(tags_, tag) && is_past(tags_, 0); };
  const bool is_marked = mark && (stamp >= mark->from || !keeps(Safeguard::start_of_mark));
  const Position swept = std::max(stamp, is_marked ? mark->through : 0);
  return (item.stamp.lineage == lineage_ || !keeps(Safeguard::lineage)) && swept >= floor_ &&
         (swept >= floor_in(keys_, key) || !keeps(Safeguard::stamps)) && is_past(cleared_, cache) &&
         is_past(cleared_, cache_subject("")) && is_past(cleared_, 0) &&
         std::ranges::all_of(item.tags, has_tag);
}

bool History::has_closed(const Event& fence) const { return keys_.contains(fence_id(fence)); }

std::ranges::subrange<std::deque<History::Entry>::const_iterator> History::after(
    Position position) const {
  return {std::ranges::upper_bound(entries_, position, {}, &Entry::position), entries_.end()};
}

}  // namespace levee::coherence
