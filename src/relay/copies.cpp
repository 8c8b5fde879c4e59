#include "relay/copies.hpp"

#include <utility>

#include "local/random.hpp"
#include "text/wire.hpp"

namespace levee::relay {

Copies::Copies(std::size_t memory, const Clock* clock)
    : clock_(clock),
      seed_(local::random_number()),
      writes_(std::size_t{1} << (8 * sizeof(Stripe))),
      replies_({.max_bytes = memory, .ttl_by = [clock](std::string_view, const Copy& copy) {
                  return Duration(copy.ends - detail::read_clock(clock));
                }}) {}

std::string Copies::name_of(const Identity& identity, std::string_view request) {
  const auto& [user, password, may_be_refused, database, protocol] = identity;
  std::string name{static_cast<char>(protocol), static_cast<char>(password.has_value()),
                   static_cast<char>(may_be_refused)};
  name.reserve(32 + request.size());
  text::put_text(name, user);
  text::put_text(name, password ? std::string_view(*password) : "");
  text::put_text(name, database);
  return name.append(request);
}

Handle<Copies::Copy> Copies::find(const std::string& name, Instant after) {
  Handle<Copy> copy = replies_.get(name);
  if (!copy) return copy;
  const Instant now = this->now();
  if (copy->version == version_of(copy->stripe) && copy->sent > after && now < copy->ends &&
      (now < copy->due || *copy->is_being_renewed || copy->is_being_renewed->exchange(true)))
    return copy;
  ++passed_over_;
  return {};
}

Copies::Ticket Copies::begin(std::string name, std::string_view key) const {
  const Stripe stripe = stripe_of(key);
  return {std::move(name), stripe, version_of(stripe), now()};
}

void Copies::keep(const Ticket& ticket, std::string_view reply, Duration life) {
  life -= clock_ == nullptr ? detail::coarse_clock_lag : Duration(0);
  if (life <= Duration(0) || ticket.version != version_of(ticket.stripe)) return;
  replies_.put(ticket.name, Copy{std::string(reply), ticket.stripe, ticket.version, ticket.sent,
                                 ticket.sent + life.count() / 10 * 9, ticket.sent + life.count()});
}

}  // namespace levee::relay
