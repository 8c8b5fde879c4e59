#include "coherence/claim.hpp"

#include <utility>

#include "coherence/safeguards.hpp"
#include "text/wire.hpp"

namespace levee::coherence {

Claim::Claim(std::string_view cache, std::string_view id, std::uint64_t fingerprint,
             std::uint64_t nonce, Instant deadline)
    : key_(store_key(cache, id)),
      cache_(cache_subject(cache)),
      subject_(key_subject(cache, id)),
      fingerprint_(fingerprint),
      nonce_(nonce),
      deadline_(deadline) {}

Claim::Next Claim::take(const Found& found, const Member& member, bool is_proven, Instant now) {
  // A lease that is still on its way may be granted after the load has begun, so it allows no fill.
  if (found.has_failed) return Next::load;
  if (found.was_foreign) has_met_foreign_bytes_ = true;
  seen_ = found.item.substr(0, item_header_size);
  const bool has_asked = state_ == State::asking;
  const bool has_won = has_asked && seen_ == lease_header();
  state_ = has_won ? State::holding : State::looking;
  if (has_won || !is_proven) return Next::load;
  if (has_asked && is_about_a_turn()) return is_overdue(now) ? Next::load : Next::wait;

  std::optional<Item> item = Item::decode(found.item, subject_);
  if (!item && !found.item.empty()) has_met_foreign_bytes_ = true;
  if (item && item->fingerprint == fingerprint_) {
    item->expires = member.valid_until(*item, cache_, subject_, found.mark);
    if (item->expires > member.clock(now) && item->kind != Item::Kind::lease) {
      if (wanted_since_ &&
          static_cast<Instant>(item->loaded - member.clock(now)) < *wanted_since_ - now) {
        ask_for_turn(member);
        return Next::swap;
      }
      item_ = std::move(*item);
      return Next::serve;
    }
    if (item->expires > member.clock(now) && keeps(Safeguard::leases))
      return is_overdue(now) ? Next::load : Next::wait;
  }
  if (is_overdue(now)) return Next::load;
  ask_for_lease(member);
  return Next::swap;
}

void Claim::reject(const Member& member) {
  has_met_foreign_bytes_ = true;
  ask_for_lease(member);
}

void Claim::ask_for_lease(const Member& member) {
  // It ends by the store's own expiry, which each renewal puts off.
  item_ = {Item::Kind::lease, member.history()->applied(), fingerprint_, 0, UINT64_MAX};
  text::put_word(item_.value, nonce_++);
  swap_ = {key_, seen_, item_.encode(subject_), lease_time};
  replaced_ = lease_header();
  state_ = State::asking;
}

void Claim::ask_for_turn(const Member& member) {
  ask_for_lease(member);
  // No cache has an empty name. After a fill the turn is left to expire, for nodes that are late.
  swap_.key = store_key("", "turn:" + std::to_string(stable_hash(seen_)));
  replaced_ = std::exchange(swap_.expected, "");
}

Swap Claim::renewal() const { return {swap_.key, lease_header(), swap_.item, lease_time}; }

Swap Claim::fill(Item item, Duration lifetime) {
  state_ = State::done;
  item.stamp = item_.stamp;
  item.fingerprint = fingerprint_;
  return {key_, replaced_, item.encode(subject_), lifetime};
}

Swap Claim::withdraw() {
  state_ = State::done;
  return {key_, replaced_, ""};
}

std::optional<Swap> Claim::release() {
  const State was = std::exchange(state_, State::done);
  if (was != State::asking && was != State::holding) return std::nullopt;
  return Swap{swap_.key, lease_header(), ""};
}

}  // namespace levee::coherence
