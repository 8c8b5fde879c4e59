#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "redis/client.hpp"
#include "redis/slots.hpp"

namespace levee::relay {

/// Which primary has each slot. Outside a Cluster there is one, which has them all.
struct Map {
  struct Shard {
    bool operator==(const Shard&) const = default;

    redis::Endpoint endpoint;
    std::size_t first_slot;
  };
  static constexpr std::uint16_t nobody = UINT16_MAX;

  bool operator==(const Map&) const = default;

  /// Null if that is not known.
  [[nodiscard]] const redis::Endpoint* owner_of(std::size_t slot) const {
    return owners[slot] == nobody ? nullptr : &shards[owners[slot]].endpoint;
  }

  std::vector<Shard> shards{};
  std::vector<std::uint16_t> owners = std::vector<std::uint16_t>(redis::slot_count, nobody);
};

/// The Redis, Sentinel group or Cluster that commands are passed to. Levee's own client keeps
/// finding out where its primaries are. Any thread may use it.
class Site {
 public:
  /// Waits briefly for the first map.
  explicit Site(const SharedOptions& options);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site() { client_.close(); }

  [[nodiscard]] bool is_cluster() const { return is_cluster_; }
  [[nodiscard]] std::size_t slot_of(std::string_view key) const {
    return is_cluster_ ? redis::slot_of(key) : 0;
  }
  /// What Levee's own keys start with.
  [[nodiscard]] const std::string& own_prefix() const { return own_prefix_; }
  [[nodiscard]] bool is_own(std::string_view key) const { return key.starts_with(own_prefix_); }

  /// Rises when the map changes.
  [[nodiscard]] std::uint64_t version() const { return version_.load(std::memory_order_acquire); }
  [[nodiscard]] std::shared_ptr<const Map> map() const;

  /// It has Levee's own credentials, so no client's command may go through it.
  [[nodiscard]] redis::Client& client() { return client_; }

 private:
  /// Returns whether any primary is known.
  bool survey();
  void keep_surveying();

  redis::Client client_;
  bool is_cluster_;
  std::string own_prefix_;
  /// The client's version at the last survey.
  std::uint64_t surveyed_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<const Map> map_ = std::make_shared<Map>();
  std::atomic<std::uint64_t> version_{1};
};

}  // namespace levee::relay
