#include "redis/router.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "redis/replies.hpp"

namespace levee::redis {
namespace {

constexpr int max_retries = 8;

std::unique_ptr<Topology> make_topology(Links& links) {
  if (links.settings().mode == Mode::cluster) return make_cluster(links);
  if (links.settings().mode == Mode::sentinel) return make_sentinel_group(links);
  return make_standalone(links);
}

}  // namespace

Router::Router(const Settings& settings, Loop& loop, asio::ssl::context* tls)
    : settings_(settings),
      loop_(loop),
      links_({settings, loop, tls, *this}, [this] { route_held(time_now()); }),
      topology_(make_topology(links_)) {}

void Router::route(Call call) {
  call.is_asking = false;
  call.expiry = call.deadline;
  Shard* const shard = topology_->shard_of(call.request.key);
  if (shard == nullptr) {
    std::string why = topology_->trouble();
    return why.empty() ? hold(unrouted_, std::move(call)) : refuse(std::move(call), std::move(why));
  }
  Link* const replica = call.request.may_be_stale ? shard->next_replica() : nullptr;
  if (replica == nullptr) return shard->primary->submit(std::move(call));
  // The rest of the time is kept for the primary.
  call.expiry -= settings_.timeout / 2;
  replica->submit(std::move(call));
}

void Router::close() {
  is_closed_ = true;
  links_.close();
  for (CallQueue* queue : {&unrouted_, &resting_}) {
    for (Call& call : queue->remove_all())
      refuse(std::move(call), "CLOSED Redis is no longer in use");
  }
}

void Router::on_answer(Link& link, Call call, Reply reply) {
  const bool may_retry = reply.is_error() && !is_closed_ && !call.is_pinned &&
                         call.retries++ < max_retries && time_now() < call.deadline;
  if (may_retry && retry(link, call, reply)) return;
  loop_.finish(std::move(call.done), std::move(reply));
}

void Router::on_unsent(Link& link, Call call) {
  call.is_pinned ? link.submit(std::move(call)) : route(std::move(call));
}

bool Router::retry(Link& link, Call& call, const Reply& error) {
  const std::string_view code = code_of(error);
  if (code == "NOSCRIPT" && call.request.script != nullptr && !call.needs_source) {
    call.needs_source = true;
    link.submit(std::move(call));
    return true;
  }
  if (link.role() == Role::replica) {
    call.request.may_be_stale = false;
    route(std::move(call));
    return true;
  }
  if (settings_.mode != Mode::cluster) return false;

  if (code == "CLUSTERDOWN" || code == "READONLY" || code == "UNBLOCKED") topology_->on_doubt();
  if (code == "TRYAGAIN") {
    call.expiry = time_now() + Duration(4) * call.retries;
    if (call.expiry >= call.deadline) return false;
    loop_.call_at(call.expiry, [this] { loop_.turn([this] { route_held(time_now()); }); });
    hold(resting_, std::move(call));
    return true;
  }
  if (code != "MOVED" && code != "ASK") return false;
  const auto redirect = read_redirect(error.text, link.endpoint().host);
  if (!redirect) return false;
  call.is_asking = code == "ASK";
  if (!call.is_asking) topology_->on_moved(*redirect);
  links_.to(redirect->endpoint, Role::member)->submit(std::move(call));
  return true;
}

void Router::hold(CallQueue& queue, Call call) {
  if (!queue.load().is_full()) return queue.push(std::move(call));
  refuse(std::move(call), "OVERLOADED Redis has too much waiting for it");
}

void Router::refuse(Call call, std::string error) {
  loop_.finish(std::move(call.done), error_reply(std::move(error)));
}

void Router::route_held(Time now) {
  for (Call& call : unrouted_.remove_expired(now)) {
    refuse(std::move(call),
           fmt::format("TIMEOUT Redis was not found through {} within {} ms",
                       settings_.seeds.front().to_string(), settings_.timeout.count()));
  }
  for (Call& call : unrouted_.remove_all()) route(std::move(call));
  for (Call& call : resting_.remove_expired(now)) route(std::move(call));
}

void Router::tick(Time due) {
  if (is_closed_) return;
  const Time now = time_now();
  topology_->tick(now);
  route_held(now);
  const Time wanted = std::min(links_.tick(now, now - due), unrouted_.next_expiry());
  // No call that is made meanwhile expires before the latest, so no caller has to move the timer.
  const Duration soonest{2};
  const Duration latest = std::clamp(settings_.timeout / 2, soonest, Duration(50));
  const Time next = std::clamp(wanted, now + soonest, now + latest);
  loop_.call_at(next, [this, next] { loop_.turn([&] { tick(next); }); });
}

}  // namespace levee::redis
