#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "relay/commands.hpp"
#include "relay/site.hpp"
#include "relay/upstream.hpp"

namespace levee::server {

/// A client's channels, on a connection that carries nothing else, so that a message is never taken
/// for a reply.
class Subscriptions {
 public:
  /// Is given each message, and nothing if they are lost.
  using OnMessage = std::function<void(std::optional<std::string_view>)>;

  explicit Subscriptions(const relay::Site& site) : site_(site) {}

  [[nodiscard]] bool is_active() const {
    return !names_[0].empty() || !names_[1].empty() || !names_[2].empty();
  }

  void open(std::shared_ptr<relay::Upstream> upstream, OnMessage on_message);
  /// One at a time. `on_replies` is given all that Redis says to it.
  void send(relay::Words words, relay::OnReply on_replies);
  void close();

 private:
  void take(std::string_view frame);

  const relay::Site& site_;
  std::shared_ptr<relay::Upstream> upstream_;
  OnMessage on_message_;
  /// Of channels, patterns and shard channels.
  std::array<std::set<std::string, std::less<>>, 3> names_;
  relay::OnReply on_replies_;
  std::size_t replies_left_ = 0;
  std::string replies_;
};

}  // namespace levee::server
