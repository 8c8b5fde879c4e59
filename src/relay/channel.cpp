#include "relay/channel.hpp"

#include <algorithm>
#include <utility>

#include "relay/commands.hpp"

namespace levee::relay {
namespace {

constexpr std::string_view no_server =
    "-UNAVAILABLE no primary is known for that key; the command was not sent\r\n";

bool is_a_redirect(std::string_view reply) {
  return reply.starts_with("-MOVED ") || reply.starts_with("-ASK ");
}

}  // namespace

void Channel::prepare(const Identity& identity) {
  if (identity != identity_) {
    identity_ = identity;
    upstreams_.clear();
  }
  if (map_ != network_.map()) map_ = network_.map();
}

void Channel::dedicate() {
  if (!std::exchange(is_dedicated_, true)) upstreams_.clear();
}

std::shared_ptr<Upstream> Channel::upstream_for(std::size_t slot) {
  const redis::Endpoint* const owner = map_->owner_of(slot);
  return owner == nullptr ? nullptr : upstream_to(*owner);
}

std::shared_ptr<Upstream> Channel::open_another() {
  return map_->shards.empty() ? nullptr
                              : network_.dedicated(map_->shards.front().endpoint, identity_);
}

std::shared_ptr<Upstream> Channel::upstream_to(const redis::Endpoint& endpoint) {
  for (const auto& upstream : upstreams_) {
    if (!upstream->is_closed() && upstream->endpoint() == endpoint) return upstream;
  }
  std::erase_if(upstreams_, [](const auto& upstream) { return upstream->is_closed(); });
  return upstreams_.emplace_back(is_dedicated_ ? network_.dedicated(endpoint, identity_)
                                               : network_.shared(endpoint, identity_));
}

void Channel::ask(std::size_t slot, std::string request, OnReply on_reply) {
  const std::shared_ptr<Upstream> upstream = upstream_for(slot);
  if (!upstream || !network_.site().is_cluster())
    return ask_pinned(upstream, request, std::move(on_reply));
  ++outstanding_;
  send(*upstream, std::move(request), std::move(on_reply), 0);
}

void Channel::ask_pinned(const std::shared_ptr<Upstream>& upstream, std::string_view request,
                         OnReply on_reply) {
  ++outstanding_;
  if (!upstream) return finish(on_reply, no_server);
  upstream->is_blocked = is_blocked;
  upstream->send(request, std::move(on_reply), shared_from_this());
}

void Channel::ask_urgently(std::size_t slot, std::string_view request, OnReply on_reply) {
  // A busy Redis refuses SELECT.
  Identity identity = identity_;
  identity.database = "0";
  const redis::Endpoint* const owner = map_->owner_of(slot);
  ask_pinned(owner == nullptr ? nullptr : network_.dedicated(*owner, identity), request,
             std::move(on_reply));
}

void Channel::send(Upstream& upstream, std::string request, OnReply on_reply, int redirects) {
  constexpr int most_redirects = 8;
  const auto kept = std::make_shared<std::string>(std::move(request));
  upstream.is_blocked = is_blocked;
  upstream.send(*kept, [self = shared_from_this(), kept, on_reply = std::move(on_reply), &upstream,
                        redirects](std::string_view reply) mutable {
    if (!is_a_redirect(reply)) return self->finish(on_reply, reply);
    const auto redirect = redis::read_redirect(resp::text_of(reply), upstream.endpoint().host);
    if (!redirect || redirects == most_redirects || self->is_closed_)
      return self->finish(on_reply,
                          "-TRYAGAIN the Cluster's nodes do not agree on that key's slot\r\n");
    const std::shared_ptr<Upstream> next = self->upstream_to(redirect->endpoint);
    reply.starts_with("-ASK") ? next->send(encode({"ASKING"}), nullptr)
                              : self->network_.site().client().note(*redirect);
    self->send(*next, std::move(*kept), std::move(on_reply), redirects + 1);
  });
}

void Channel::finish(const OnReply& on_reply, std::string_view reply) {
  if (network_.site().is_cluster() && is_a_redirect(reply)) {
    const auto redirect = redis::read_redirect(resp::text_of(reply), "");
    if (redirect && reply.starts_with("-MOVED")) network_.site().client().note(*redirect);
    // A client that was sent there would bypass Levee from then on.
    reply = "-TRYAGAIN the transaction's slot is moving\r\n";
  }
  if (on_reply) on_reply(reply);
  if (--outstanding_ == 0 && when_idle_) std::exchange(when_idle_, nullptr)();
}

void Channel::close() {
  is_closed_ = true;
  when_idle_ = nullptr;
  for (const auto& upstream : std::exchange(upstreams_, {})) {
    if (is_dedicated_) upstream->close("is no longer in use");
  }
}

}  // namespace levee::relay
