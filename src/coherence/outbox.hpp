#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "coherence/exchange.hpp"

namespace levee::coherence {

/// Counts the events that a node has submitted.
using Ticket = std::uint64_t;

/// A node's own events: those that the log does not have yet, in order, and the latest of those
/// that it has and may still lose.
class Outbox {
 public:
  struct Limits {
    Duration age = std::chrono::seconds(30);
    /// For each of the two. Events that wait past it give way to a clear of everything.
    std::size_t bytes = std::size_t{8} << 20U;
    std::size_t record_bytes = std::size_t{128} << 10U;
  };

  Outbox(std::uint64_t author, const Limits& limits) : author_(author), limits_(limits) {}

  Ticket add(Event event);
  /// Adds the next record to the request: the same one until it has been confirmed.
  void offer(LogRequest& request);
  /// The record with that serial is in the log. Returns false if it was not the one on offer.
  bool confirm(std::uint64_t serial, Position position, Instant now);
  /// The next offer is a new record, whatever became of the last.
  void withdraw() { offered_ = 0; }

  /// For a new epoch, in which the records after `base` are lost. They will go first.
  void resend_after(Position base);
  /// Whether it still has all of those.
  [[nodiscard]] bool reaches_back_to(Position base) const { return forgotten_position_ <= base; }
  /// When the latest record that it has forgotten was confirmed.
  [[nodiscard]] std::optional<Instant> forgotten_time() const { return forgotten_time_; }
  /// Whether the log has all that was added up to the last `resend_after`.
  [[nodiscard]] bool has_resent() const { return to_resend_ == 0; }
  void forget_old(Instant now);

  [[nodiscard]] bool empty() const { return waiting_.empty(); }
  [[nodiscard]] bool is_pending(Subject subject) const {
    return !pending_.empty() && pending_.contains(subject);
  }
  [[nodiscard]] Ticket confirmed() const { return confirmed_; }

 private:
  struct Waiting {
    Event event;
    Ticket ticket;
  };
  struct Sent {
    Position position;
    Instant time;
    std::string record;
  };

  void count(const Event& event, int change);
  void collapse();

  std::uint64_t author_;
  Limits limits_;
  std::deque<Waiting> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::unordered_map<Subject, int> pending_;
  Ticket issued_ = 0;
  Ticket confirmed_ = 0;
  std::size_t to_resend_ = 0;

  /// How many of the waiting are on offer, and as what.
  std::size_t offered_ = 0;
  LogRequest offer_;

  std::deque<Sent> sent_;
  std::size_t sent_bytes_ = 0;
  Position forgotten_position_ = 0;
  std::optional<Instant> forgotten_time_;
};

}  // namespace levee::coherence
