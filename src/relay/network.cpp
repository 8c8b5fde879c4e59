#include "relay/network.hpp"

#include <algorithm>
#include <utility>

#include "redis/stream.hpp"
#include "redis/tls.hpp"

namespace levee::relay {

struct Network::Tls {
  std::unique_ptr<redis::asio::ssl::context> context;
};

Network::Network(Site& site, redis::Loop& loop)
    : site_(site),
      loop_(loop),
      tls_(new Tls{redis::make_tls_context(site.client().settings())}),
      map_(site.map()) {}

Network::~Network() = default;

void Network::update_map() {
  version_ = site_.version();
  const std::shared_ptr<const Map> old = std::exchange(map_, site_.map());
  for (const auto& [endpoint, slot] : old->shards) deposed_.push_back(endpoint);
  std::erase_if(deposed_, [&](const redis::Endpoint& endpoint) {
    return std::ranges::count(map_->shards, endpoint, &Map::Shard::endpoint) > 0;
  });
}

std::shared_ptr<Upstream> Network::shared(const redis::Endpoint& endpoint,
                                          const Identity& identity) {
  std::shared_ptr<Upstream>& upstream = shared_[{identity, endpoint.to_string()}];
  if (!upstream || upstream->is_closed()) upstream = open(endpoint, identity);
  return upstream;
}

std::shared_ptr<Upstream> Network::dedicated(const redis::Endpoint& endpoint,
                                             const Identity& identity) {
  auto upstream = open(endpoint, identity);
  dedicated_.push_back(upstream);
  return upstream;
}

std::shared_ptr<Upstream> Network::open(const redis::Endpoint& endpoint, const Identity& identity) {
  auto upstream = std::make_shared<Upstream>(loop_, endpoint, identity);
  upstream->open(
      std::make_shared<redis::Stream>(loop_, tls_->context.get(), endpoint, upstream->listener()));
  if (!std::exchange(is_tended_, true)) loop_.post([this] { tend(); });
  return upstream;
}

void Network::tend() {
  constexpr Duration unused = std::chrono::seconds(5);
  const redis::Time now = redis::time_now();
  const Duration to_open = 4 * site_.client().settings().timeout;
  map();

  // Closing one answers its commands, which may open others.
  std::vector<std::shared_ptr<Upstream>> all;
  std::erase_if(shared_, [&](const auto& each) {
    const auto& upstream = each.second;
    const bool is_spare = upstream.use_count() == 1 && upstream->is_idle() &&
                          (now - upstream->last_used() > unused || shared_.size() > 256);
    if (!is_spare) all.push_back(upstream);
    return is_spare || upstream->is_closed();
  });
  std::erase_if(dedicated_, [&](const std::weak_ptr<Upstream>& each) {
    const auto upstream = each.lock();
    if (upstream) all.push_back(upstream);
    return !upstream || upstream->is_closed();
  });
  const std::vector<redis::Endpoint> deposed = std::exchange(deposed_, {});
  for (const auto& upstream : all) {
    if (std::ranges::count(deposed, upstream->endpoint()) > 0)
      upstream->close("is no longer a primary");
    upstream->check(now, to_open);
  }
  is_tended_ = !shared_.empty() || !dedicated_.empty();
  if (is_tended_) loop_.call_at(now + Duration(100), [this] { tend(); });
}

void Network::close() {
  for (const auto& [key, upstream] : std::exchange(shared_, {}))
    upstream->close("is no longer in use");
  for (const auto& each : std::exchange(dedicated_, {})) {
    if (const auto upstream = each.lock()) upstream->close("is no longer in use");
  }
}

}  // namespace levee::relay
