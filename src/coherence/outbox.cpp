#include "coherence/outbox.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "coherence/history.hpp"
#include "coherence/orders.hpp"

namespace levee::coherence {
namespace {

bool is_heartbeat(const Event& event) { return event.kind == Event::Kind::heartbeat; }

bool is_about_a_fence(const Event& event) {
  return event.kind == Event::Kind::fence || event.kind == Event::Kind::unfence;
}

/// Adds what the log must keep of an event after it has trimmed the record.
void add_lasting(const Event& event, LogRequest& request) {
  if (event.kind == Event::Kind::tag) {
    request.tags.emplace_back(*event.subject(), 0);
  } else if (is_about_a_fence(event)) {
    const bool opens = event.kind == Event::Kind::fence;
    request.kept.push_back({fence_id(event), opens ? event.span : Duration(0),
                            opens ? Record{.events = {event}}.encode() : ""});
  } else if (event.kind == Event::Kind::hot) {
    request.kept.push_back(
        {stable_hash(event.id, 4), event.span, Record{.events = {event}}.encode()});
  } else if (event.kind == Event::Kind::order) {
    constexpr Duration for_good = std::chrono::hours(24 * 3650);
    request.kept.push_back(
        {stable_hash(event.cache, 3), for_good, Record{.events = {event}}.encode()});
  } else if (event.kind == Event::Kind::clear || event.kind == Event::Kind::faded) {
    request.cleared.emplace_back(*event.subject(), floor_of(event, request.applied.lineage));
  }
}

}  // namespace

Ticket Outbox::add(Event event) {
  count(event, 1);
  waiting_.push_back({std::move(event), ++issued_});
  if (waiting_bytes_ > limits_.bytes) collapse();
  return issued_;
}

void Outbox::count(const Event& event, int change) {
  constexpr std::size_t overhead = 24;
  // Fences have a limit of their own, and outlast a collapse.
  const std::size_t bytes = event.kind == Event::Kind::fence ? 0 : overhead + event.size();
  waiting_bytes_ = change > 0 ? waiting_bytes_ + bytes : waiting_bytes_ - bytes;
  const auto subject = event.subject();
  if (!subject) return;
  const auto left = pending_[*subject] += change;
  if (left == 0) pending_.erase(*subject);
}

void Outbox::collapse() {
  std::map<std::uint64_t, Event> fences;
  Orders orders;
  for (auto& [event, ticket] : waiting_) {
    if (event.kind == Event::Kind::order) orders.take(event);
    if (event.kind == Event::Kind::unfence) fences.erase(fence_id(event));
    if (event.kind == Event::Kind::fence) fences[fence_id(event)] = event;
  }
  waiting_.clear();
  pending_.clear();
  waiting_bytes_ = offered_ = 0;
  for (auto& [id, fence] : fences) waiting_.push_back({std::move(fence), 0});
  for (const auto& [subject, order] : orders.all()) waiting_.push_back({order, 0});
  waiting_.push_back({{Event::Kind::clear}, issued_});
  for (const Waiting& each : waiting_) count(each.event, 1);
  if (to_resend_ > 0) to_resend_ = waiting_.size();
}

void Outbox::offer(LogRequest& request) {
  constexpr std::size_t most_lasting = 512;
  if (waiting_.empty()) return;
  if (offered_ == 0) {
    Record record{request.epoch, author_, offer_.serial + 1};
    offer_ = {.applied = request.applied, .serial = record.serial};
    for (std::size_t bytes = 0; offered_ < waiting_.size() && bytes < limits_.record_bytes &&
                                offer_.lasting() < most_lasting;) {
      const Event& event = record.events.emplace_back(waiting_[offered_++].event);
      bytes += event.size();
      add_lasting(event, offer_);
    }
    offer_.record = record.encode();
  }
  request.serial = offer_.serial;
  request.record = offer_.record;
  request.cleared = offer_.cleared;
  request.tags = offer_.tags;
  request.kept = offer_.kept;
}

bool Outbox::confirm(std::uint64_t serial, Position position, Instant now) {
  if (offered_ == 0 || serial != offer_.serial) return false;
  to_resend_ -= std::min(to_resend_, offered_);
  bool can_be_missed = false;
  for (; offered_ > 0; --offered_, waiting_.pop_front()) {
    const auto& [event, ticket] = waiting_.front();
    can_be_missed = can_be_missed || !is_heartbeat(event);
    confirmed_ = std::max(confirmed_, ticket);
    count(event, -1);
  }
  if (!can_be_missed) return true;
  sent_bytes_ +=
      sizeof(Sent) + sent_.emplace_back(position, now, std::move(offer_.record)).record.size();
  forget_old(now);
  return true;
}

void Outbox::forget_old(Instant now) {
  for (; !sent_.empty() &&
         (sent_bytes_ > limits_.bytes || now - sent_.front().time > limits_.age.count());
       sent_.pop_front()) {
    forgotten_position_ = sent_.front().position;
    forgotten_time_ = sent_.front().time;
    sent_bytes_ -= sizeof(Sent) + sent_.front().record.size();
  }
}

void Outbox::resend_after(Position base) {
  withdraw();
  for (; !sent_.empty() && sent_.back().position > base; sent_.pop_back()) {
    sent_bytes_ -= sizeof(Sent) + sent_.back().record.size();
    Record lost = Record::decode(sent_.back().record);
    for (Event& event : std::views::reverse(lost.events)) {
      count(event, 1);
      waiting_.push_front({std::move(event), 0});
    }
  }
  // A tick means nothing in another epoch.
  std::erase_if(waiting_, [&](const Waiting& each) {
    if (is_heartbeat(each.event)) count(each.event, -1);
    return is_heartbeat(each.event);
  });
  to_resend_ = waiting_.size();
  if (waiting_bytes_ > limits_.bytes) collapse();
}

}  // namespace levee::coherence
