#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "coherence/exchange.hpp"
#include "text/wire.hpp"

namespace levee::coherence::simulation {

/// What src/log/script.hpp does, with limits small enough to be reached. Times are milliseconds.
class ModelLog {
 public:
  struct Server {
    std::uint64_t id = 1;
    /// Whose replica it was, if it has been promoted.
    std::uint64_t promoted_from = 0;
    /// How far its clock is ahead, which only its positions show.
    Instant skew = 0;
  };

  LogReply exchange(const LogRequest& request, const Server& server, Instant now,
                    std::uint64_t fresh_name) {
    const bool is_ahead = request.epoch == epoch_ && request.applied.position > head_;
    const bool is_given_up = awaited_ && request.epoch == epoch_ && request.gives_up;
    if (lineage_ == 0 || (server.id == server_ && (is_ahead || is_given_up))) {
      begin_lineage(server, now, fresh_name);
    } else if (server.id != server_) {
      awaited_ || server.promoted_from != server_ ? begin_lineage(server, now, fresh_name)
                                                  : fail_over(server, now, fresh_name);
    }

    const bool has_joined = !members_.contains(request.member);
    Seen& seen = members_[request.member];
    seen.time = now;
    if (!has_joined && request.epoch == epoch_) {
      if (request.serial > seen.serial) append(request, seen);
      if (awaited_ && request.vouches) vouch(request);
    }
    if (awaited_ && std::ranges::none_of(*awaited_, [](const auto& each) { return each.second; }))
      awaited_.reset();
    tend(request.member, now);

    LogReply reply{lineage_,
                   Duration(now - born_),
                   epoch_,
                   parent_,
                   base_,
                   start_,
                   !awaited_,
                   head_,
                   ++tick_,
                   static_cast<std::uint64_t>(now),
                   has_joined,
                   members_.size(),
                   sweeper_ == request.member};
    Position applied = request.applied.position;
    const bool can_go_on =
        request.epoch == epoch_ || (request.epoch == parent_ && applied <= start_);
    if (request.applied.lineage != lineage_ || !can_go_on || applied < first_) {
      reply.snapshot = {
          applied = first_, {cleared_.begin(), cleared_.end()}, {tags_.begin(), tags_.end()}};
      for (const auto& [id, fence] : fences_) reply.snapshot->kept.push_back(fence);
    }
    for (auto record = after(applied); record != records_.end() && reply.records.size() < 6;
         ++record)
      reply.records.push_back(*record);
    reply.server = std::to_string(server.id);
    return reply;
  }

  bool append(const QuickAppend& quick, const Server& server) {
    if (quick.server != std::to_string(server.id) || !members_.contains(quick.member) ||
        records_.empty() || quick.position <= records_.back().first)
      return false;
    // The script finds the gap in its next exchange, and gives up the lineage.
    if (quick.position != ++head_) lineage_ = 0;
    records_.emplace_back(quick.position, quick.record);
    return true;
  }

  using Records = std::deque<std::pair<Position, std::string>>;
  [[nodiscard]] Records::const_iterator after(Position position) const {
    return std::ranges::upper_bound(records_, position, {}, &Records::value_type::first);
  }
  [[nodiscard]] const Records& records() const { return records_; }
  [[nodiscard]] std::uint64_t lineage() const { return lineage_; }

 private:
  struct Seen {
    std::uint64_t serial = 0;
    Instant time = 0;
  };

  void begin_epoch(const Server& server, Instant now, std::uint64_t name) {
    parent_ = std::exchange(epoch_, name);
    server_ = server.id;
    base_ = head_;
    start_ = head_ = std::max(head_ + 1, static_cast<Position>(now + server.skew) * 1000);
    tick_ = std::max(tick_, start_);
  }

  void begin_lineage(const Server& server, Instant now, std::uint64_t name) {
    *this = {};
    begin_epoch(server, now, lineage_ = name);
    first_ = head_;
    born_ = now;
  }

  void fail_over(const Server& server, Instant now, std::uint64_t name) {
    begin_epoch(server, now, name);
    awaited_.emplace();
    for (const auto& [member, seen] : members_) (*awaited_)[member] = true;
  }

  void append(const LogRequest& request, Seen& seen) {
    seen.serial = request.serial;
    records_.emplace_back(++head_, request.record);
    for (const auto& [subject, position] : request.cleared)
      cleared_[subject] = std::max(cleared_[subject], position == 0 ? head_ : position);
    for (const auto& [subject, position] : request.tags) tags_[subject] = head_;
    for (const KeptRecord& fence : request.kept)
      fence.span == Duration(0) ? void(fences_.erase(fence.id)) : void(fences_[fence.id] = fence);
  }

  void vouch(const LogRequest& request) {
    (*awaited_)[request.member] = false;
    for (const std::uint64_t author : *request.vouches) awaited_->emplace(author, true);
  }

  void tend(std::uint64_t member, Instant now) {
    for (; records_.size() > 12; records_.pop_front()) first_ = records_.front().first;
    if (!awaited_)
      std::erase_if(members_, [&](const auto& each) { return now - each.second.time > 400; });
    if (sweeper_ != member && now - swept_ <= 60) return;
    sweeper_ = member;
    swept_ = now;
  }

  std::uint64_t server_ = 0, lineage_ = 0, epoch_ = 0, parent_ = 0, tick_ = 0, sweeper_ = 0;
  Position first_ = 0, base_ = 0, start_ = 0, head_ = 0;
  Instant born_ = 0, swept_ = -1000;
  std::optional<std::map<std::uint64_t, bool>> awaited_;
  std::map<std::uint64_t, Seen> members_;
  Records records_;
  std::map<Subject, Position> cleared_, tags_;
  std::map<std::uint64_t, KeptRecord> fences_;
};

/// A shared tier of one partition.
struct ModelStore {
  struct Kept {
    std::string item;
    Instant until;
  };

  [[nodiscard]] Found get(const std::string& key, Instant now) const {
    const auto found = items.find(key);
    return {false, found != items.end() && now < found->second.until ? found->second.item : "",
            mark};
  }

  Found swap(const Swap& swap, Instant now) {
    if (get(swap.key, now).item.substr(0, item_header_size) == swap.expected)
      items[swap.key] = {swap.item, now + swap.lifetime.count()};
    return get(swap.key, now);
  }

  Found sweep(const Sweep& sweep) {
    if (mark != sweep.expected) return {.mark = mark};
    for (const auto& [key, position] : sweep.removals) {
      const auto found = items.find(key);
      if (found == items.end() || found->second.item.size() < item_header_size) continue;
      text::Bytes stamp(std::string_view(found->second.item).substr(item_stamp_offset));
      if (take_word(stamp) != sweep.lineage || take_word(stamp) < position) items.erase(found);
    }
    return {.mark = mark = sweep.mark};
  }

  std::map<std::string, Kept> items;
  std::string mark;
};

}  // namespace levee::coherence::simulation
