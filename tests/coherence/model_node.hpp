#pragma once

#include <memory>
#include <set>
#include <utility>

#include "coherence/claim.hpp"
#include "coherence/duty.hpp"
#include "coherence/member.hpp"
#include "coherence/sweeper.hpp"
#include "coherence/world.hpp"

namespace levee::coherence::simulation {

/// The real Member, Claim, Sweeper and Duty, driven as the engine drives them, over a map for a
/// local tier. A node that has crashed stays in memory and does nothing.
class ModelNode final : private Member::Host {
 public:
  ModelNode(World& world, int number)
      : world_(world),
        number_(number),
        member_(world.name(), *this, false,
                {{Duration(120), 1200, 1}, {Duration(200), 1500, 40}, Duration(150)}),
        duty_(staleness, static_cast<double>(world.below(100)) / 100) {
    begin_round();
  }

  bool has_crashed = false;
  bool is_cut_off = false;
  bool has_broken_feed = false;
  Time paused_until = 0;

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_running() const { return !has_crashed && world_.time() >= paused_until; }
  /// Whether the log's present lineage has all that this node has to say.
  [[nodiscard]] bool is_heard() const {
    return acknowledged_in_ == world_.primary.log.lineage() && !member_.is_eager();
  }

  void after(Time span, std::function<void()> action) {
    world_.after(span, [this, action = std::move(action)]() mutable {
      if (has_crashed) return;
      is_running() ? action() : after(paused_until - world_.time(), std::move(action));
    });
  }

  void read(const Row& row) {
    const auto check = [this, row, start = world_.time()](std::int64_t version) {
      ++world_.tally.reads;
      if (auto wrong = world_.ledger.check(row.name(), version, number_, start))
        world_.violation = std::move(wrong);
    };
    if (row.cache != "strict") return join(row, true, check);
    to_confirm_.emplace_back(
        [this, row, check](bool is_confirmed) { join(row, is_confirmed, check); });
    send();
  }

  /// `done` is called if and when the log has it.
  void submit(Event event, std::function<void()> done) {
    unacknowledged_.emplace(member_.submit(std::move(event), world_.now()), std::move(done));
    if (!append_quickly()) send();
  }
  [[nodiscard]] Stamp last_acknowledged() const { return member_.last_acknowledged(); }

 private:
  using Reader = std::function<void(std::int64_t)>;
  struct Entry {
    Row row;
    std::int64_t version;
    Instant written;
    Instant expires;
  };
  struct Flight {
    Row row;
    Instant start;
    Claim claim;
    std::vector<Reader> readers;
    Instant closes = detail::never;
  };
  using Flying = std::shared_ptr<Flight>;
  struct Fade {
    std::uint64_t number = 0;
    Instant start = -1;
    Instant over_up_to = -1;
  };

  /// Runs `work` at Redis, and gives `done` its result, or nothing after the timeout.
  template <class Work, class Done>
  void ask(const Work& work, const Done& done) {
    const auto is_answered = std::make_shared<bool>(false);
    const auto answer = [=](const std::optional<std::invoke_result_t<Work>>& result) {
      if (!std::exchange(*is_answered, true)) done(result);
    };
    after(timeout, [=] { answer(std::nullopt); });
    if (is_cut_off) return;
    world_.after(world_.delay(), [=, this] {
      if (!world_.is_down) after(world_.delay(), [=, result = work()] { answer(result); });
    });
  }

  void begin_round() {
    const Instant now = world_.now();
    member_.tend(now);
    const bool is_current = member_.is_settled() && member_.proof() >= now - staleness.count() / 2;
    if (duty_.consider(is_current, member_.members() > 1, now))
      member_.submit({Event::Kind::clear, "followed"}, now);
    follow();
    send();
    if (member_.is_sweeper() && is_current && world_.one_in(3)) {
      for (const Sweep& sweep : sweeper_.plan(*member_.history(), now)) {
        ask([=, this] { return world_.primary.store.sweep(sweep); },
            [this](const std::optional<Found>& found) {
              sweeper_.take(0, found.value_or(Found{true}));
            });
      }
    }
    after(12 * millisecond, [this] { begin_round(); });
  }

  void send() {
    is_wanted_ = is_out_;
    if (std::exchange(is_out_, true)) return;
    std::ranges::move(std::exchange(to_confirm_, {}), std::back_inserter(confirming_));
    const auto exchange = [this, request = member_.request(world_.now())] {
      LogReply reply =
          world_.primary.log.exchange(request, world_.server, world_.now(), world_.name());
      if (reply.has_joined) world_.replica = world_.primary;  // WAIT
      return reply;
    };
    ask(exchange, [this](const std::optional<LogReply>& reply) { take(reply); });
  }

  bool append_quickly() {
    const auto quick = is_out_ || !confirming_.empty() ? std::nullopt : member_.quick_append();
    if (!quick) return false;
    is_out_ = true;
    ask([=, this] { return world_.primary.log.append(*quick, world_.server); },
        [=, this](std::optional<bool> has_appended) {
          if (!has_appended) return take(std::nullopt);
          is_out_ = false;
          if (*has_appended) member_.overhear(quick->position, quick->record, world_.now());
          acknowledge();
          if (is_wanted_ || member_.is_eager()) send();
        });
    return true;
  }

  void acknowledge() {
    while (!unacknowledged_.empty() && unacknowledged_.begin()->first <= member_.acknowledged())
      unacknowledged_.extract(unacknowledged_.begin()).mapped()();
  }

  void take(const std::optional<LogReply>& reply) {
    is_out_ = false;
    const bool is_current = reply && member_.take(*reply, world_.now());
    if (reply && (reply->snapshot || !reply->is_settled))
      world_.trace(" node ", number_, reply->snapshot ? " starts over" : " waits", " in lineage ",
                   reply->lineage, " at ", reply->head);
    if (reply && !reply->is_settled) failed_over_at_ = reply->epoch_start;
    if (is_current) acknowledged_in_ = reply->lineage;
    if (is_current || !reply || !reply->is_settled) {
      for (const auto& then : std::exchange(confirming_, {})) then(is_current);
    }
    acknowledge();
    if (reply && (is_wanted_ || member_.is_eager())) send();
    if (!is_current || !world_.one_in(3)) return;
    // As the blocked XREAD does, perhaps from a server that has since been replaced.
    const auto next = [this, position = member_.history()->applied().position] {
      const auto record = world_.primary.log.after(position);
      return record == world_.primary.log.records().end() ? std::pair<Position, std::string>()
                                                          : *record;
    };
    ask(next, [this](const auto& record) {
      if (record) member_.overhear(record->first, record->second, world_.now());
    });
  }

  void follow() {
    if (!duty_.is_mine() || has_broken_feed) return followed_.reset();
    if (is_polling_) return;
    is_polling_ = true;
    after(world_.delay(), [this, asked = world_.now(), end = world_.commits.size()] {
      is_polling_ = false;
      if (!duty_.is_mine()) return;
      if (!followed_) member_.submit({Event::Kind::clear, "followed"}, world_.now());
      for (std::size_t i = std::exchange(followed_, end).value_or(end); i < end; ++i) {
        if (const Row& row = world_.commits[i]; row.cache == "followed")
          member_.submit({Event::Kind::key, row.cache, row.id}, world_.now());
      }
      member_.beat(std::array{std::uint64_t{7}}, asked);
      send();
    });
  }

  [[nodiscard]] Instant proof_of(const Row& row) const {
    return row.cache == "followed" ? std::min(log_proof_, feed_proof_) : log_proof_;
  }
  [[nodiscard]] bool is_usable(const Row& row, Instant written) {
    return world_.now() + 1 < std::max(written, proof_of(row)) + staleness.count() &&
           written > fades_[row.cache].over_up_to;
  }

  void join(const Row& row, bool is_confirmed, const Reader& reader) {
    const std::string name = row.name();
    if (!is_confirmed) drop([&](const Row& each) { return each.name() == name; });
    if (const auto entry = entries_.find(name); entry != entries_.end() &&
                                                world_.now() < entry->second.expires &&
                                                is_usable(row, entry->second.written)) {
      ++world_.tally.local_hits;
      return reader(entry->second.version);
    }
    Flying& flight = flights_[name];
    if (flight && is_usable(row, flight->start) && world_.now() < flight->closes)
      return flight->readers.push_back(reader);
    flight = std::make_shared<Flight>(row, world_.now(),
                                      Claim(row.cache, row.id, 1, world_.name(), world_.now() + 60),
                                      std::vector{reader});
    // As a refresh does, whose fill replaces an entry and not a lease.
    if (world_.has_faults && world_.one_in(5)) flight->claim.want_since(world_.now() - 10);
    is_confirmed&& is_proven(row) ? look_up(flight) : load(flight);
  }

  [[nodiscard]] bool is_proven(const Row& row) const {
    return world_.now() + 1 < proof_of(row) + staleness.count();
  }

  void look_up(const Flying& flight) {
    const auto get = [=, this] {
      return (world_.has_faults && world_.one_in(4) ? world_.replica : world_.primary)
          .store.get(flight->claim.key(), world_.now());
    };
    ask(get, [=, this](const std::optional<Found>& found) { step(flight, found); });
  }

  void step(const Flying& flight, const std::optional<Found>& found) {
    Claim& claim = flight->claim;
    const Row& row = flight->row;
    switch (claim.take(found.value_or(Found{true}), member_, is_proven(row), world_.now())) {
      case Claim::Next::swap:
        return ask(
            [this, swap = claim.swap()] { return world_.primary.store.swap(swap, world_.now()); },
            [=, this](const std::optional<Found>& result) { step(flight, result); });
      case Claim::Next::wait:
        return after(2 * millisecond, [=, this] { look_up(flight); });
      case Claim::Next::load:
        return load(flight);
      case Claim::Next::serve:
        ++world_.tally.shared_hits;
        if (claim.item().stamp.position < failed_over_at_ &&
            claim.item().stamp.lineage == acknowledged_in_)
          ++world_.tally.hits_across_failover;
        const Instant newer_than = member_.is_fading(claim.item(), cache_subject(row.cache))
                                       ? -1
                                       : fades_[row.cache].start;
        const Instant written = std::min(
            proof_of(row), std::max(static_cast<Instant>(claim.item().loaded), newer_than + 1));
        land(flight, {row, std::stoll(claim.item().value), written, world_.now() + local_ttl()});
    }
  }

  /// Often short, so that the shared tier gets much of the traffic.
  Instant local_ttl() { return world_.one_in(2) ? world_.below(20) : 5000; }

  void load(const Flying& flight) {
    const Row& row = flight->row;
    const bool is_fenced = member_.fences().covers(flight->claim.subject());
    if (is_fenced) flight->closes = flight->start + staleness.count() - 1;
    ++world_.loads[row.name()];
    after(world_.delay(), [=, this] {
      after(world_.delay(), [=, this, version = world_.versions[row.name()]] {
        Item item{.kind = Item::Kind::value,
                  .loaded = static_cast<std::uint64_t>(flight->start),
                  .expires = UINT32_MAX,
                  .value = std::to_string(version)};
        if (!row.tag().empty()) item.tags = {tag_subject(row.tag())};
        const bool fills = flight->claim.holds_lease() && !is_fenced;
        if (const auto swap =
                fills ? flight->claim.fill(item, Duration(60'000)) : flight->claim.release()) {
          ask([=, this] { return world_.primary.store.swap(*swap, world_.now()); },
              [](const auto&) {});
        }
        land(flight, {row, version, flight->start,
                      is_fenced ? flight->closes : flight->start + local_ttl()});
      });
    });
  }

  void land(const Flying& flight, const Entry& entry) {
    world_.trace(" node ", number_, " gets ", entry.row.name(), " = ", entry.version, " stamped ",
                 flight->claim.item().stamp.position, ", dated ", entry.written);
    if (const auto current = flights_.find(entry.row.name());
        current != flights_.end() && current->second == flight) {
      flights_.erase(current);
      entries_.insert_or_assign(entry.row.name(), entry);
    }
    for (const Reader& reader : flight->readers) reader(entry.version);
  }

  void drop(const std::function<bool(const Row&)>& goes) {
    std::erase_if(entries_, [&](const auto& each) { return goes(each.second.row); });
    std::erase_if(flights_, [&](const auto& each) { return goes(each.second->row); });
  }

  void apply(const Event& event, Instant now) override {
    world_.trace(" node ", number_, " applies kind ", static_cast<int>(event.kind), " to ",
                 event.cache, ":", event.id);
    Fade& fade = fades_[event.cache];
    if (event.kind == Event::Kind::fade) {
      fade = {event.number, now, fade.start};
    } else if (event.kind == Event::Kind::faded && fade.number == event.number) {
      fade.over_up_to = fade.start;
    } else if (event.kind == Event::Kind::tag) {
      drop([&](const Row& row) { return row.tag() == event.id; });
    } else {
      drop([&](const Row& row) {
        return event.cache.empty() ||
               (row.cache == event.cache && (!event.invalidates_a_key() || row.id == event.id));
      });
      for (auto& [cache, each] : fades_) each.number = event.cache.empty() ? 0 : each.number;
    }
  }

  void prove(Instant moment) override { log_proof_ = std::max(log_proof_, moment); }

  void hear(std::span<const std::uint64_t> /*duties*/, std::uint64_t author,
            std::optional<Instant> moment, Instant now) override {
    duty_.hear(author, member_.id(), now);
    feed_proof_ = std::max(feed_proof_, moment.value_or(0));
  }

  World& world_;
  int number_;
  Member member_;
  Duty duty_;
  Sweeper sweeper_{1, [](std::string_view) { return std::size_t{0}; }, Duration(50)};

  bool is_out_ = false;
  bool is_wanted_ = false;
  std::vector<std::function<void(bool)>> confirming_;
  std::vector<std::function<void(bool)>> to_confirm_;
  std::map<Ticket, std::function<void()>> unacknowledged_;
  std::uint64_t acknowledged_in_ = 0;
  Position failed_over_at_ = 0;

  /// How many of the database's commits its feed has passed.
  std::optional<std::size_t> followed_;
  bool is_polling_ = false;

  Instant log_proof_ = 0;
  Instant feed_proof_ = 0;
  std::map<std::string, Entry> entries_;
  std::map<std::string, Flying> flights_;
  std::map<std::string, Fade> fades_;
};

}  // namespace levee::coherence::simulation
