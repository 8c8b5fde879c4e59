#include "relay/site.hpp"

#include <algorithm>
#include <span>
#include <thread>
#include <utility>

#include "source/trip.hpp"

namespace levee::relay {

Site::Site(const SharedOptions& options)
    : client_(options.url, options, "url"),
      is_cluster_(client_.is_cluster()),
      own_prefix_(options.name_space + ':') {
  for (const auto is_late = source::after(4 * options.timeout);
       !survey() && client_.trouble().empty() && !is_late();)
    std::this_thread::sleep_for(Duration(1));
  keep_surveying();
}

std::shared_ptr<const Map> Site::map() const {
  const std::lock_guard lock(mutex_);
  return map_;
}

bool Site::survey() {
  const std::uint64_t latest = client_.primaries_version();
  if (std::exchange(surveyed_, latest) == latest) return !this->map()->shards.empty();
  Map map;
  for (const auto& [first, last, primary, replicas] : client_.primaries()) {
    auto shard = std::ranges::find(map.shards, primary, &Map::Shard::endpoint);
    if (shard == map.shards.end()) shard = map.shards.insert(shard, {primary, first});
    std::ranges::fill(std::span(map.owners).subspan(first, last - first + 1),
                      static_cast<std::uint16_t>(shard - map.shards.begin()));
  }
  const std::lock_guard lock(mutex_);
  if (map != *map_) {
    map_ = std::make_shared<Map>(std::move(map));
    ++version_;
  }
  return !map_->shards.empty();
}

void Site::keep_surveying() {
  if (client_.mode() == redis::Mode::standalone) return;
  client_.schedule(Duration(50), [this] {
    survey();
    keep_surveying();
  });
}

}  // namespace levee::relay
