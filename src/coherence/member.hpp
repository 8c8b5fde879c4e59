#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "coherence/fences.hpp"
#include "coherence/history.hpp"
#include "coherence/hot_marks.hpp"
#include "coherence/orders.hpp"
#include "coherence/outbox.hpp"

namespace levee::coherence {

/// One node's side of the log. It has no I/O, locks or clock: its owner carries each request to the
/// log, one at a time, and brings back the reply.
class Member {
 public:
  /// The node's local tier. It must not call back into the member.
  class Host {
   public:
    Host() = default;
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    virtual ~Host() = default;

    /// Drops what the event invalidates, loads in flight included.
    virtual void apply(const Event& event, Instant now) = 0;
    /// Every invalidation acknowledged by `moment` has been applied.
    virtual void prove(Instant moment) = 0;
    /// So has every commit by then that these duties cover, if that moment is known.
    virtual void hear(std::span<const std::uint64_t> duties, std::uint64_t author,
                      std::optional<Instant> moment, Instant now) = 0;
  };

  struct Limits {
    History::Limits history{};
    Outbox::Limits outbox{};
    /// How long the log may stay unsettled before its lineage is given up.
    Duration recovery = std::chrono::seconds(5);
  };

  /// A node that is `alone` has no log, and makes no requests.
  Member(std::uint64_t id, Host& host, bool is_alone, const Limits& limits);

  /// Applies the event here and queues it. It is acknowledged when `acknowledged` reaches the
  /// ticket.
  Ticket submit(Event event, Instant now);
  [[nodiscard]] Ticket acknowledged() const { return is_alone_ ? UINT64_MAX : outbox_.confirmed(); }
  /// No earlier than the record that was last acknowledged, nor later than what is applied.
  [[nodiscard]] Stamp last_acknowledged() const { return last_acknowledged_; }
  /// Tells the group that the duties are done up to a moment of this node's, unless it cannot say
  /// when.
  void beat(std::span<const std::uint64_t> duties, Instant moment);

  /// Whether the next request should not wait for its time.
  [[nodiscard]] bool is_eager() const { return is_eager_ || !outbox_.empty(); }
  LogRequest request(Instant now);
  /// In place of a request, if what waits is small and need not outlive its record. If the log
  /// takes it, `overhear` it.
  std::optional<QuickAppend> quick_append();
  /// Returns whether the node now has all that was acknowledged before the request.
  bool take(const LogReply& reply, Instant now);
  /// Takes a record that has come unasked, if it is the next. If not, a request will sort it out.
  void overhear(Position position, std::string_view bytes, Instant now);
  void tend(Instant now);

  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] std::optional<Instant> proof() const { return proof_; }
  [[nodiscard]] bool is_settled() const { return !unsettled_since_; }
  [[nodiscard]] bool is_sweeper() const { return is_sweeper_; }
  [[nodiscard]] std::size_t members() const { return members_; }
  /// Null before the first reply.
  [[nodiscard]] const History* history() const { return history_ ? &*history_ : nullptr; }
  [[nodiscard]] const Fences& fences() const { return fences_; }
  [[nodiscard]] const Orders& orders() const { return orders_; }
  /// The log's clock, or a little ahead of it.
  [[nodiscard]] std::uint64_t clock(Instant now) const {
    return static_cast<std::uint64_t>(now + clock_offset_);
  }

  /// Until when the item may be served, on the log's clock. Zero if it is invalid.
  [[nodiscard]] std::uint64_t valid_until(const Item& item, Subject cache, Subject key,
                                          std::string_view mark) const;

  /// Whether the item is one of those that the cache's last fade ends.
  [[nodiscard]] bool is_fading(const Item& item, Subject cache) const;

 private:
  /// A moment of this node's, between the sending of a request and the arrival of its reply.
  struct Tick {
    std::uint64_t tick;
    Instant sent;
    Instant answered;
  };
  struct Fade {
    Position position;
    Instant start;
    Duration span;
  };

  void enter_epoch(const LogReply& reply, Instant now);
  void start_over(const LogReply& reply, Instant now);
  void add_record(Position position, std::string_view bytes, const Record& record, Instant now);
  void apply(const Event& event, Instant now);
  void obey(const Event& order, Instant now);
  void hear(const Event& heartbeat, std::uint64_t author, Instant now);

  std::uint64_t id_;
  Host& host_;
  bool is_alone_;
  Limits limits_;
  Fences fences_;
  Orders orders_;
  HotMarks hot_marks_;
  Outbox outbox_;
  std::optional<History> history_;
  std::map<Subject, Fade> fades_;
  Stamp last_acknowledged_;

  std::uint64_t epoch_ = 0;
  std::string server_;
  Instant sent_ = 0;
  bool is_eager_ = true;
  std::optional<Instant> proof_;
  std::deque<Tick> ticks_;
  Instant clock_offset_ = 0;
  std::size_t members_ = 0;
  bool is_sweeper_ = false;

  std::optional<Instant> unsettled_since_;
  /// The authors of the lost records, if this node can make good its own.
  std::optional<std::vector<std::uint64_t>> vouching_;
  bool has_given_up_ = false;
};

}  // namespace levee::coherence
