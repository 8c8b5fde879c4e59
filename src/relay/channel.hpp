#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "relay/network.hpp"

namespace levee::relay {

/// One client's way to the site, for its loop's thread. Its requests to one shard all take one
/// connection and so stay in order. Whatever changes that connection must wait until it is idle.
class Channel final : public std::enable_shared_from_this<Channel>, public Asker {
 public:
  explicit Channel(Network& network) : network_(network), map_(network.map()) {}

  [[nodiscard]] bool is_idle() const { return outstanding_ == 0; }
  [[nodiscard]] bool is_dedicated() const { return is_dedicated_; }
  /// Whether `prepare` would change nothing.
  [[nodiscard]] bool is_prepared_for(const Identity& identity) const {
    return identity == identity_ && network_.map() == map_;
  }
  /// Calls `then` when the last reply has been given. One may wait at a time.
  void when_idle(std::function<void()> then) { when_idle_ = std::move(then); }

  /// These two require it to be idle. Once it is dedicated, it shares no connection.
  void prepare(const Identity& identity);
  void dedicate();

  [[nodiscard]] const Identity& identity() const { return identity_; }
  [[nodiscard]] const Map& map() const { return *map_; }
  /// For a command with no key.
  [[nodiscard]] std::size_t any_slot() const {
    return map_->shards.empty() ? 0 : map_->shards.front().first_slot;
  }
  /// Null if the slot has no server.
  [[nodiscard]] std::shared_ptr<Upstream> upstream_for(std::size_t slot);
  /// One more, for subscriptions.
  [[nodiscard]] std::shared_ptr<Upstream> open_another();

  /// It follows a Cluster's redirects, which say that the request was not run.
  void ask(std::size_t slot, std::string request, OnReply on_reply);
  /// On that connection alone, which may be null.
  void ask_pinned(const std::shared_ptr<Upstream>& upstream, std::string_view request,
                  OnReply on_reply);

  /// On a new connection, since the usual one may be held up by a script.
  void ask_urgently(std::size_t slot, std::string_view request, OnReply on_reply);

  /// For a client that has gone, whose blocked command must take nothing more from Redis.
  void close();

  /// Whether the request on its way may wait in Redis for as long as it likes.
  bool is_blocked = false;

 private:
  std::shared_ptr<Upstream> upstream_to(const redis::Endpoint& endpoint);
  void send(Upstream& upstream, std::string request, OnReply on_reply, int redirects);
  void finish(const OnReply& on_reply, std::string_view reply) override;

  Network& network_;
  std::shared_ptr<const Map> map_;
  Identity identity_;
  bool is_dedicated_ = false;
  bool is_closed_ = false;
  std::vector<std::shared_ptr<Upstream>> upstreams_;
  std::size_t outstanding_ = 0;
  std::function<void()> when_idle_;
};

}  // namespace levee::relay
