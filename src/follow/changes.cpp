#include "follow/changes.hpp"

#include <algorithm>
#include <utility>

namespace levee::follow {

void Changes::add(std::size_t watch, key::Parts key, bool is_arrival) {
  // About 60,000 integer keys, which take some tens of milliseconds to invalidate.
  constexpr std::size_t most_bytes = std::size_t{8} << 20U;
  constexpr std::size_t overhead = 96;
  OfWatch& changed = by_watch_[watch];
  if (changed.is_whole) return;
  std::size_t bytes = overhead;
  for (const std::string& part : key) bytes += sizeof(std::string) + part.size();
  const auto [place, is_new] = changed.keys.try_emplace(std::move(key), false);
  place->second = place->second || is_arrival;
  if (!is_new) return;
  changed.bytes += bytes;
  bytes_ += bytes;
  if (bytes_ > most_bytes) {
    add_whole(std::ranges::max_element(by_watch_, {}, [](const auto& each) {
                return each.second.bytes;
              })->first);
  }
}

void Changes::add_whole(std::size_t watch) {
  OfWatch& changed = by_watch_[watch];
  changed.is_whole = true;
  changed.keys.clear();
  bytes_ -= std::exchange(changed.bytes, 0);
}

void Changes::add_reshaped(std::size_t watch) {
  add_whole(watch);
  by_watch_[watch].is_reshaped = true;
}

void Changes::merge(Changes other) {
  if (empty()) {
    *this = std::move(other);
    return;
  }
  for (auto& [watch, changed] : other.by_watch_) {
    if (changed.is_whole) add_whole(watch);
    if (changed.is_reshaped) add_reshaped(watch);
    while (!changed.keys.empty()) {
      auto entry = changed.keys.extract(changed.keys.begin());
      add(watch, std::move(entry.key()), entry.mapped());
    }
  }
}

bool Changes::is_whole(std::size_t watch) const {
  const auto found = by_watch_.find(watch);
  return found != by_watch_.end() && found->second.is_whole;
}

}  // namespace levee::follow
