#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "key/pattern.hpp"

namespace levee::engine {

/// The keys of a cache that no row spells. Under a loose comparison any new row may be theirs, as
/// `Ada` is `ADA`'s, so each new row invalidates them all. Any thread may use it.
class Strays {
 public:
  using Ticket = std::uint64_t;

  /// The oldest make room, and are added to `to_invalidate`.
  Ticket add(key::Parts key, std::vector<key::Parts>& to_invalidate) {
    constexpr std::size_t most_bytes = 1 << 20;
    const std::lock_guard lock(mutex_);
    bytes_ += bytes_of(key);
    keys_.emplace(++last_, std::move(key));
    while (bytes_ > most_bytes) to_invalidate.push_back(take(keys_.begin()));
    return last_;
  }

  void remove(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    if (const auto found = keys_.find(ticket); found != keys_.end()) take(found);
  }

  std::vector<key::Parts> take_all() {
    const std::lock_guard lock(mutex_);
    std::vector<key::Parts> all;
    while (!keys_.empty()) all.push_back(take(keys_.begin()));
    return all;
  }

 private:
  static std::size_t bytes_of(const key::Parts& key) {
    std::size_t bytes = 96;
    for (const std::string& part : key) bytes += sizeof(std::string) + part.size();
    return bytes;
  }

  key::Parts take(std::map<Ticket, key::Parts>::iterator place) {
    bytes_ -= bytes_of(place->second);
    return std::move(keys_.extract(place).mapped());
  }

  std::mutex mutex_;
  std::map<Ticket, key::Parts> keys_;
  Ticket last_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace levee::engine
