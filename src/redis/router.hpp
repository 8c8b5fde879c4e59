#pragma once

#include <memory>
#include <string>

#include "redis/links.hpp"
#include "redis/topology.hpp"

namespace levee::redis {

/// Takes each call to a server, and on to another if the answer says that it was not run. It needs
/// the loop's lock.
class Router final : private Link::Owner {
 public:
  Router(const Settings& settings, Loop& loop, asio::ssl::context* tls);

  void start() { tick(time_now()); }
  /// For any thread.
  void route(Call call);
  void close();

  [[nodiscard]] Topology& topology() const { return *topology_; }
  [[nodiscard]] std::string trouble() const { return topology_->trouble(); }

 private:
  void on_answer(Link& link, Call call, resp::Reply reply) override;
  void on_unsent(Link& link, Call call) override;

  /// Takes the call if the error is one that trying again can cure.
  bool retry(Link& link, Call& call, const resp::Reply& error);
  void hold(CallQueue& queue, Call call);
  void refuse(Call call, std::string error);
  void route_held(Time now);
  void tick(Time due);

  const Settings& settings_;
  Loop& loop_;
  Links links_;
  std::unique_ptr<Topology> topology_;
  /// Until their servers are known.
  CallQueue unrouted_;
  /// Until their expiry, when they are tried again.
  CallQueue resting_;
  bool is_closed_ = false;
};

}  // namespace levee::redis
