#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "relay/site.hpp"
#include "relay/upstream.hpp"

namespace levee::relay {

/// One loop's connections to the site, for its thread.
class Network {
 public:
  Network(Site& site, redis::Loop& loop);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  [[nodiscard]] Site& site() const { return site_; }
  /// The latest.
  const std::shared_ptr<const Map>& map() {
    if (version_ != site_.version()) update_map();
    return map_;
  }

  /// For commands that leave nothing on it and do not block.
  std::shared_ptr<Upstream> shared(const redis::Endpoint& endpoint, const Identity& identity);
  /// Its replies may take any time.
  std::shared_ptr<Upstream> dedicated(const redis::Endpoint& endpoint, const Identity& identity);

  /// Lets the loop run out of work.
  void close();

 private:
  struct Tls;

  void update_map();
  std::shared_ptr<Upstream> open(const redis::Endpoint& endpoint, const Identity& identity);
  void tend();

  Site& site_;
  redis::Loop& loop_;
  std::unique_ptr<Tls> tls_;
  std::uint64_t version_ = 0;
  std::shared_ptr<const Map> map_;
  std::map<std::pair<Identity, std::string>, std::shared_ptr<Upstream>> shared_;
  std::vector<std::weak_ptr<Upstream>> dedicated_;
  /// Primaries that the map has lost since they were last tended.
  std::vector<redis::Endpoint> deposed_;
  bool is_tended_ = false;
};

}  // namespace levee::relay
