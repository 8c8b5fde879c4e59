#include "shared/batch.hpp"

#include <map>
#include <utility>

namespace levee::shared {

std::vector<Part> split(std::size_t size, std::size_t max_keys,
                        const std::function<Member(std::size_t place)>& describe) {
  constexpr std::size_t max_bytes = std::size_t{1} << 20;
  std::vector<Part> parts;
  std::map<std::size_t, std::size_t> latest_of_group;
  for (std::size_t place = 0; place < size; ++place) {
    const auto [group, bytes] = describe(place);
    std::size_t& latest = latest_of_group.try_emplace(group, parts.size()).first->second;
    if (latest == parts.size() || parts[latest].places.size() == max_keys ||
        parts[latest].bytes + bytes > max_bytes) {
      latest = parts.size();
      parts.push_back({group});
    }
    parts[latest].places.push_back(place);
    parts[latest].bytes += bytes;
  }
  if (parts.empty()) parts.emplace_back();
  return parts;
}

Gathering::Gathering(std::size_t size, std::size_t parts, Store::Done done)
    : found_(size), parts_left_(parts), done_(std::move(done)) {}

void Gathering::add(const std::vector<std::size_t>& places, std::vector<Found> found) {
  if (found.size() != places.size()) found.assign(places.size(), {.has_failed = true});
  for (std::size_t i = 0; i < places.size(); ++i) found_[places[i]] = std::move(found[i]);
  if (--parts_left_ == 0) std::exchange(done_, nullptr)(std::move(found_));
}

}  // namespace levee::shared
