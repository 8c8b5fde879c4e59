#include "engine/hot/detector.hpp"

#include <algorithm>
#include <utility>

#include "engine/cache.hpp"
#include "engine/group/courier.hpp"

namespace levee::engine {
namespace {

constexpr std::string_view rule_subject = "hot:";

}  // namespace

Detector::Detector(const NodeOptions& options, const Clock* clock)
    : clock_(clock),
      on_hot_(options.on_hot),
      census_(options.hot, clock, [this] { wake(); }),
      ticks_(nullptr, "levee-hot") {}

void Detector::hear(const Event& event, Instant until) {
  if (event.kind == Event::Kind::hot) {
    // One that a newcomer reads after its time must not end a later one.
    if (event.span == Duration(0) || until > now())
      list_.set(event.id, event.span == Duration(0) ? 0 : until, now());
    if (event.span == Duration(0)) census_.end_rests();
    wake();
  } else if (event.cache.starts_with(rule_subject)) {
    census_.override_rule(event.cache.substr(rule_subject.size()), event.id);
  }
}

void Detector::start(Group& group) {
  group_ = &group;
  if (!group.is_alone())
    exchange_.emplace(group, [this](const auto& verdicts) { announce(verdicts); });
  is_tick_due_ = false;
  wake();
}

void Detector::close() {
  is_closed_ = true;
  ticks_.stop();
  app_thread_.close();
}

const HotCache* Detector::add(const Cache& cache, detail::Loader& loader, std::size_t room) {
  if (!cache.tier->binding().make_key) return nullptr;
  const std::lock_guard lock(caches_mutex_);
  const HotCache& added = caches_.emplace_back(cache, loader, room);
  census_.watch(added);
  return &added;
}

// By the system's clock even if the node has another, which only says when the reads were.
void Detector::wake() {
  if (is_tick_due_.exchange(true)) return;
  ticks_.add(ticks_.after(Duration(census_.has_rules() || list_.size() > 0 ? 10 : 100)),
             [this] { tick(); });
}

void Detector::tick() {
  const std::size_t nodes =
      group_->with_member([](const coherence::Member& member) { return member.members(); });
  const hot::Report report = census_.report(nodes, &list_);
  announce(adder_.add(report));
  if (nodes > 1) exchange_->send(report);
  if (nodes > 1 && ticks_.now() >= next_chart_) {
    next_chart_ = ticks_.now() + 1000;
    exchange_->send(census_.top());
  }
  act_on_changes();

  // Each report of each node is a command for the log's server.
  if (nodes > 50) {
    ticks_.add(ticks_.after(Duration(50)), [this] { tick(); });
    return;
  }
  is_tick_due_ = false;
  if (!census_.is_idle() || list_.size() > 0) wake();
}

void Detector::act_on_changes() {
  const std::vector<HotList::Change> changes = list_.take_changes(now());
  {
    const std::lock_guard lock(caches_mutex_);
    for (const auto& [key, is_hot] : changes) {
      if (!is_hot) pinner_.remove(key);
      for (std::size_t i = 0; is_hot && i < caches_seen_; ++i) pinner_.add(key, caches_[i]);
    }
    for (; caches_seen_ < caches_.size(); ++caches_seen_) {
      for (const std::string& key : list_.keys(0)) pinner_.add(key, caches_[caches_seen_]);
    }
  }
  pinner_.tend(now());

  // Past this, an app that cannot keep up misses some.
  if (!on_hot_ || changes.empty() || calls_waiting_ > 10 * HotList::most) return;
  calls_waiting_ += changes.size();
  app_thread_.post([this, changes] {
    for (const auto& [key, is_hot] : changes) {
      try {
        if (!is_closed_) on_hot_(key, is_hot);
      } catch (...) {  // NOLINT(bugprone-empty-catch): the node must go on
      }
      --calls_waiting_;
    }
  });
}

void Detector::announce(const std::vector<hot::Verdict>& verdicts) {
  if (verdicts.empty()) return;
  const bool is_cut_off = group_->is_alone() || !group_->courier()->trouble().empty();
  std::vector<Event> events;
  for (const auto& [key, until, hold] : verdicts) {
    // A key that stays hot is renewed ten times in its hold, each time with a tenth to spare, in
    // which it rests. A node that is cut off has none, so that its group hears as soon as it can.
    const Instant known = list_.until(key);
    if (until <= std::max(known, now()) || (known == 0 && list_.size() == HotList::most)) continue;
    const bool has_spare = group_->is_alone() ? known != 0 : !is_cut_off;
    const Instant end = until + (has_spare ? hold.count() / 10 : 0);
    is_cut_off ? list_.set(key, end, now()) : events.push_back(heat(key, end));
  }
  if (!events.empty()) group_->submit(std::move(events), nullptr);
}

Event Detector::heat(const std::string& key, Instant until) const {
  const std::uint64_t end =
      group_->with_member([&](const coherence::Member& member) { return member.clock(until); });
  return {Event::Kind::hot, "", key, end, Duration(std::max<Instant>(1, until - now()))};
}

Event Detector::marking(const std::string& key, Duration hold) const {
  if (key.empty() || key.size() > hot::longest_key)
    throw OptionError("a hot key must have 1 to 1000 bytes");
  if (hold <= Duration(0)) return {Event::Kind::hot, "", key};
  if (!is_hot(key) && list_.size() == HotList::most)
    throw OptionError("10000 keys are hot already");
  Event mark = heat(key, now() + std::min<Duration>(hold, std::chrono::hours(24 * 3650)).count());
  mark.cache = coherence::HotMarks::by_hand;
  return mark;
}

Event Detector::setting(const HotRule& rule) const {
  hot::validate(rule);
  const std::vector<HotRule> rules = census_.rules();
  if (rules.size() >= hot::Rules::most &&
      std::ranges::count(rules, hot::scope_of(rule), hot::scope_of) == 0)
    throw OptionError("there are 256 rules already");
  return group_->order(std::string(rule_subject) + hot::scope_of(rule), hot::terms_text(rule));
}

Event Detector::resetting(const HotRule& rule) const {
  return group_->order(std::string(rule_subject) + hot::scope_of(rule), "");
}

void Detector::top(std::function<void(TopKeys)> done) {
  auto finish = [own = hot::Chart{0, census_.top()},
                 done = std::move(done)](std::vector<hot::Chart> charts) {
    charts.push_back(own);
    done(hot::combine(charts));
  };
  exchange_ && !is_closed_ ? exchange_->fetch_charts(std::move(finish)) : finish({});
}

}  // namespace levee::engine
