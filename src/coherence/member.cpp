#include "coherence/member.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <levee/hash.hpp>

#include "coherence/safeguards.hpp"
#include "text/wire.hpp"

namespace levee::coherence {
namespace {

using Kind = Event::Kind;

/// What this release cannot read may have invalidated anything.
Record read_record(std::string_view bytes) {
  try {
    return Record::decode(bytes);
  } catch (const text::Malformed&) {
    return {.events = {{Kind::clear}}};
  }
}

}  // namespace

Member::Member(std::uint64_t id, Host& host, bool is_alone, const Limits& limits)
    : id_(id), host_(host), is_alone_(is_alone), limits_(limits), outbox_(id, limits.outbox) {}

Ticket Member::submit(Event event, Instant now) {
  apply(event, now);
  return is_alone_ ? 0 : outbox_.add(std::move(event));
}

void Member::beat(std::span<const std::uint64_t> duties, Instant moment) {
  // Strictly before, since the clock is coarse.
  const auto later = std::ranges::lower_bound(ticks_, moment, {}, &Tick::answered);
  if (later == ticks_.begin() || duties.empty()) return;
  Event event{.kind = Kind::heartbeat, .number = std::prev(later)->tick};
  for (const std::uint64_t duty : duties) text::put_word(event.id, duty);
  outbox_.add(std::move(event));
}

LogRequest Member::request(Instant now) {
  sent_ = now;
  LogRequest request{
      .member = id_, .applied = history_ ? history_->applied() : Stamp(), .epoch = epoch_};
  if (history_) outbox_.offer(request);
  if (unsettled_since_) {
    request.gives_up = has_given_up_ || now - *unsettled_since_ > limits_.recovery.count();
    if (outbox_.has_resent()) request.vouches = vouching_;
  }
  return request;
}

std::optional<QuickAppend> Member::quick_append() {
  if (is_eager_ || unsettled_since_) return std::nullopt;
  LogRequest request{.applied = history_->applied(), .epoch = epoch_};
  outbox_.offer(request);
  if (request.record.empty() || request.record.size() > QuickAppend::most_bytes ||
      request.lasting() > 0)
    return std::nullopt;
  return QuickAppend{id_, server_, request.applied.position + 1, std::move(request.record)};
}

bool Member::take(const LogReply& reply, Instant now) {
  const bool is_new_epoch = reply.epoch != epoch_;
  // Records overheard since the request may have put this node past the start of the new epoch.
  if (!reply.snapshot &&
      (!history_ || (is_new_epoch && history_->applied().position > reply.epoch_start))) {
    is_eager_ = true;
    return false;
  }
  clock_offset_ = static_cast<Instant>(reply.clock) + 1 - sent_;
  if (is_new_epoch) enter_epoch(reply, now);
  if (reply.snapshot) start_over(reply, now);
  const bool was_resending = !outbox_.has_resent();
  for (const auto& [position, bytes] : reply.records) {
    if (position > history_->applied().position)
      add_record(position, bytes, read_record(bytes), now);
  }
  // The positions between two epochs have no records.
  const Position applied = history_->applied().position;
  if (reply.records.empty() || (reply.head == reply.epoch_start && applied >= reply.base))
    history_->advance(reply.head);

  constexpr std::size_t most_ticks = 1024;
  if (ticks_.size() == most_ticks) ticks_.pop_front();
  constexpr Instant least_apart = 4;
  if (ticks_.empty() || sent_ - ticks_.back().sent >= least_apart)
    ticks_.push_back({reply.tick, sent_, now});

  server_ = reply.server;
  members_ = reply.members;
  is_sweeper_ = reply.is_sweeper;
  unsettled_since_ =
      reply.is_settled ? std::nullopt : std::optional(unsettled_since_.value_or(now));

  const bool is_current = history_->applied().position >= reply.head;
  is_eager_ = !is_current || (!reply.is_settled && (is_new_epoch || was_resending));
  if (!is_current || (!reply.is_settled && keeps(Safeguard::proof_when_settled))) return false;
  host_.prove(proof_.emplace(keeps(Safeguard::proof_from_request) ? sent_ : now));
  return true;
}

void Member::enter_epoch(const LogReply& reply, Instant now) {
  const bool is_first = !history_;
  const bool keeps_lineage = !is_first && reply.lineage == history_->applied().lineage;
  const bool is_next =
      keeps_lineage && reply.parent == epoch_ && reply.epoch_start >= history_->applied().position;
  epoch_ = reply.epoch;
  ticks_.clear();
  vouching_.reset();
  unsettled_since_.reset();
  has_given_up_ = false;
  if (is_first) return;

  const Position base = is_next ? reply.base : 0;
  // What it has forgotten matters only if an entry of this lineage can be older than that.
  const bool has_forgotten = keeps_lineage
                                 ? !outbox_.reaches_back_to(base)
                                 : outbox_.forgotten_time() >= sent_ - reply.lineage_age.count();
  if (has_forgotten) submit({Kind::clear}, now);
  for (Event& fence : fences_.events(now)) {
    if (keeps(Safeguard::fences_in_new_lineage) && !is_next) outbox_.add(std::move(fence));
  }
  for (const auto& [subject, order] : orders_.all()) {
    if (!is_next) outbox_.add(order);
  }
  for (Event& mark : hot_marks_.events(clock(now))) {
    if (!is_next) outbox_.add(std::move(mark));
  }
  outbox_.resend_after(keeps(Safeguard::appending_again) ? base : UINT64_MAX);

  has_given_up_ = !is_next || history_->start() > base;
  if (has_given_up_) return;
  std::set<std::uint64_t> authors;
  for (const History::Entry& lost : history_->after(base)) authors.insert(lost.author);
  vouching_.emplace(authors.begin(), authors.end());
}

void Member::start_over(const LogReply& reply, Instant now) {
  const bool has_missed_records = history_ && history_->applied().lineage == reply.lineage;
  history_.emplace(reply.lineage, *reply.snapshot, limits_.history);
  fades_.clear();
  last_acknowledged_ = {};
  // The record on offer may be among those that were trimmed, and would then never be confirmed.
  outbox_.withdraw();
  for (const KeptRecord& kept : reply.snapshot->kept) {
    for (Event& event : read_record(kept.record).events) {
      if (event.kind == Kind::order || event.kind == Kind::hot) apply(event, now);
      event.span = kept.span;
      if (event.kind == Kind::fence && keeps(Safeguard::fences_for_newcomers))
        fences_.apply(event, now);
    }
  }
  if (keeps(Safeguard::clearing_after_gap))
    host_.apply(has_missed_records ? Event{Kind::clear} : Event::doubt(""), now);
}

void Member::overhear(Position position, std::string_view bytes, Instant now) {
  if (!history_ || position <= history_->applied().position) return;
  const Record record = read_record(bytes);
  if (position == history_->applied().position + 1 && record.epoch == epoch_) {
    add_record(position, bytes, record, now);
  } else {
    is_eager_ = true;
  }
}

void Member::add_record(Position position, std::string_view bytes, const Record& record,
                        Instant now) {
  if (record.author == id_ && outbox_.confirm(record.serial, position, now))
    last_acknowledged_ = {history_->applied().lineage, position};
  history_->add(position, record, bytes, now);
  for (const Event& event : record.events) {
    if (event.kind == Kind::fade) fades_[cache_subject(event.cache)] = {position, now, event.span};
    if (event.kind == Kind::heartbeat) {
      hear(event, record.author, now);
    } else if (event.kind == Kind::order) {
      obey(event, now);
    } else if (record.author != id_ &&
               (event.kind != Kind::fence || !history_->has_closed(event))) {
      apply(event, now);
    }
  }
}

void Member::obey(const Event& order, Instant now) {
  if (orders_.take(order)) return host_.apply(order, now);
  // The log keeps whichever it was given last.
  if (const Event& held = *orders_.find(order.cache);
      std::tie(held.number, held.id) != std::tie(order.number, order.id) && !is_alone_)
    outbox_.add(held);
}

void Member::apply(const Event& event, Instant now) {
  if (event.kind == Kind::order) return obey(event, now);
  if (event.kind == Kind::fence || event.kind == Kind::unfence) fences_.apply(event, now);
  if (event.kind == Kind::hot) hot_marks_.apply(event, clock(now));
  host_.apply(event, now);
}

void Member::hear(const Event& heartbeat, std::uint64_t author, Instant now) {
  std::vector<std::uint64_t> duties;
  for (text::Bytes bytes(heartbeat.id); bytes.rest().size() >= 8;)
    duties.push_back(take_word(bytes));
  const auto later = std::ranges::upper_bound(ticks_, heartbeat.number, {}, &Tick::tick);
  const auto moment =
      later == ticks_.begin() ? std::nullopt : std::optional(std::prev(later)->sent);
  host_.hear(duties, author, keeps(Safeguard::tick_of_heartbeat) ? moment : now, now);
}

void Member::tend(Instant now) {
  // A node that had not yet heard of a fence may have shared what it loaded under it.
  for (Event& fence : fences_.take_lapsed(now))
    submit({Kind::key, std::move(fence.cache), std::move(fence.id)}, now);
  // While the log is away, what is needed to make good its losses is kept.
  if (!proof_ || unsettled_since_) return;
  history_->forget_old(*proof_);
  outbox_.forget_old(*proof_);
}

std::uint64_t Member::valid_until(const Item& item, Subject cache, Subject key,
                                  std::string_view mark) const {
  if (!history_ ||
      !history_->upholds(item, cache, key, Mark::decode(mark, history_->applied().lineage)))
    return 0;
  if (fences_.covers(key) && keeps(Safeguard::nothing_shared_under_fence)) return 0;
  const auto is_pending = [&](Subject subject) {
    return outbox_.is_pending(subject) && keeps(Safeguard::pending);
  };
  if (is_pending(key) || is_pending(cache) || is_pending(cache_subject("")) ||
      std::ranges::any_of(item.tags, is_pending))
    return 0;
  if (!is_fading(item, cache)) return item.expires;
  const auto& [position, start, span] = fades_.at(cache);
  return std::min(item.expires, clock(start) + detail::hash_word(key, position) %
                                                   static_cast<std::uint64_t>(span.count() + 1));
}

bool Member::is_fading(const Item& item, Subject cache) const {
  const auto fade = fades_.find(cache);
  return fade != fades_.end() && item.stamp.position < fade->second.position;
}

}  // namespace levee::coherence
