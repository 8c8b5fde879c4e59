#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "redis/links.hpp"
#include "redis/slots.hpp"

namespace levee::redis {

/// Servers with the same keys.
struct Shard {
  void set_replicas(Links& links, const std::vector<Endpoint>& endpoints) {
    replicas.clear();
    if (!links.settings().reads_replicas) return;
    for (const Endpoint& each : endpoints) replicas.push_back(links.to(each, Role::replica));
  }

  /// Those that are connected take turns. Null if none is.
  Link* next_replica() {
    for (std::size_t tried = 0; tried < replicas.size(); ++tried) {
      Link& replica = *replicas[turn++ % replicas.size()];
      if (replica.is_ready()) return &replica;
    }
    return nullptr;
  }

  std::shared_ptr<Link> primary{};
  std::vector<std::shared_ptr<Link>> replicas{};
  std::size_t turn = 0;
};

/// Finds out, and keeps finding out, which servers have a key. It needs the loop's lock.
class Topology {
 public:
  Topology() = default;
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;
  virtual ~Topology() = default;

  /// Null if that is not known. It is then worth waiting only while there is no `trouble`.
  virtual Shard* shard_of(std::string_view key) = 0;
  /// Without their replicas.
  virtual std::vector<SlotRange> primaries() {
    const Shard* const shard = shard_of("");
    if (shard == nullptr) return {};
    return {{0, slot_count - 1, shard->primary->endpoint(), {}}};
  }
  /// Rises when those may have changed. This alone needs no lock.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] virtual std::string trouble() const = 0;

  /// Asks the servers, if it is time to.
  virtual void tick(Time now) = 0;
  virtual void on_moved(const Redirect& /*redirect*/) {}
  /// A server has said something that a change of roles would explain.
  virtual void on_doubt() {}

 protected:
  /// How often the servers are asked while something is wrong.
  static constexpr Duration urgent_interval{100};

  void note_change() { ++version_; }

 private:
  std::atomic<std::uint64_t> version_{1};
};

std::unique_ptr<Topology> make_standalone(Links& links);
std::unique_ptr<Topology> make_sentinel_group(Links& links);
std::unique_ptr<Topology> make_cluster(Links& links);

}  // namespace levee::redis
