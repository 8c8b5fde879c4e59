#include "engine/hot/census.hpp"

#include <algorithm>
#include <utility>

#include "coherence/event.hpp"
#include "local/random.hpp"
#include "local/threads.hpp"

namespace levee::engine {
namespace {

/// One in this many of those reads is sampled for the top keys.
std::size_t stride_for(std::size_t reads) {
  constexpr std::size_t many = 1024;
  return reads <= 64 ? 1 : reads < many ? reads / 32 : many;
}

}  // namespace

class Census::Watcher final : public detail::HitWatcher {
 public:
  Watcher(Census& census, detail::Space& space) : census_(census), space_(space) {}

  void note(detail::Tallies& tallies, std::uint64_t hash, const detail::Entry& entry) override {
    const bool counts_all = is_exact.load(std::memory_order_relaxed);
    // A clock that the app moves may jump between two hits of a log, which has one date.
    if (counts_all && census_.clock_ == nullptr)
      return census_.reopen_log(tallies, space_.id(), hash);
    ReadRing::Read read{hash, entry.weight(), space_.id(), 0, 0};
    if (!counts_all) read.scale = skip_some(tallies) & 63U;
    census_.add(read, {});
  }

  std::atomic<bool> is_exact{false};

 private:
  /// Keeps a thread to about one sample in each tick of the clock. Returns the scale of this one.
  unsigned skip_some(detail::Tallies& tallies) const {
    constexpr std::int64_t largest_scale = 10;
    const Instant now = space_.now();
    const Instant passed = now - tallies.last_noted.get();
    const std::int64_t scale = tallies.note_scale.get();
    const std::int64_t next =
        passed > 100 ? 0
                     : std::clamp<std::int64_t>(scale + (passed == 0 ? 1 : -1), 0, largest_scale);
    tallies.last_noted.set(now);
    tallies.note_scale.set(next);
    // At random, or keys that are read in a cycle could all be missed.
    const std::uint64_t span = (std::uint64_t{2} << next) - 1;
    tallies.next_noted.set(tallies.hits.get() + 1 +
                           static_cast<std::int64_t>((local::random_number() >> 8U) % span));
    return static_cast<unsigned>(scale);
  }

  Census& census_;
  detail::Space& space_;
};

Census::Census(const std::vector<HotRule>& rules, const Clock* clock, std::function<void()> wake)
    : clock_(clock), wake_(std::move(wake)), seed_(local::random_number()), rules_(rules) {
  apply_rules();
}

void Census::watch(const HotCache& cache) {
  detail::Space& space = cache.loader().space();
  const std::lock_guard lock(mutex_);
  watched_.resize(std::max<std::size_t>(watched_.size(), space.id() + 1U));
  watched_[space.id()] = {&cache, {}, std::make_shared<Watcher>(*this, space)};
  apply_rules();
}

void Census::apply_rules() {
  has_rules_ = rules_.loosest_under("").threshold > 0;
  if (has_rules_ && !counter_) counter_.emplace();
  for (auto& [cache, terms, watcher] : watched_) {
    if (cache == nullptr) continue;
    terms = rules_.loosest_under(cache->prefix());
    watcher->is_exact = terms.threshold > 0;
    cache->loader().space().watch_hits(*watcher);
  }
}

void Census::set_own_rules(const hot::Rules& own) {
  change_rules([&] { rules_.take_own(own); });
}

void Census::override_rule(const std::string& scope, std::string_view terms) {
  change_rules([&] { rules_.override_with(scope, terms); });
}

void Census::change_rules(const std::function<void()>& change) {
  const std::lock_guard lock(mutex_);
  empty_all(detail::read_clock(clock_));
  close_logs(detail::read_clock(clock_));
  change();
  apply_rules();
  // Its counts are dated by the windows that they were made under.
  if (counter_) counter_.emplace();
}

std::vector<HotRule> Census::rules() const {
  const std::lock_guard lock(mutex_);
  return rules_.all();
}

bool Census::has_rule_for(std::string_view key) const {
  const std::lock_guard lock(mutex_);
  return rules_.terms_for(key).threshold > 0;
}

void Census::note_miss(const HotCache& cache, const detail::Entry& key) {
  // Without a rule, one in 16 is enough for the top keys.
  const unsigned scale = has_rules_ ? 0 : 4;
  if (scale != 0 && (local::random_number() >> 60U) != 0) return;
  const detail::Space& space = cache.loader().space();
  if (const std::optional<std::string> text = cache.text_of(key))
    add({space.hash_of(key), 0, space.id(), static_cast<std::uint16_t>(text->size() & 1023U),
         static_cast<std::uint16_t>(scale & 63U)},
        *text);
}

void Census::note(std::string_view key, std::size_t bytes) {
  if (key.empty() || key.size() > hot::longest_key) return;
  add({coherence::stable_hash(key, seed_),
       static_cast<std::uint32_t>(std::min<std::size_t>(bytes, UINT32_MAX)), no_space,
       static_cast<std::uint16_t>(key.size() & 1023U), 0},
      key);
}

[[gnu::always_inline]] inline void Census::add(const ReadRing::Read& read, std::string_view key) {
  Lane& lane = lanes_.at(detail::this_thread().index);
  ReadRing* const ring = lane.ring.load(std::memory_order_relaxed);
  // Reads are dated by when their ring was emptied, and a clock that the app moves may have jumped.
  if (ring == nullptr || clock_ != nullptr || !ring->add(read, key)) [[unlikely]] {
    add_slowly(lane, read, key);
  }
  // `is_idle` has the fence that goes here.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (!is_awake_.load(std::memory_order_relaxed)) [[unlikely]] {
    const std::lock_guard lock(mutex_);
    stay_awake();
  }
}

void Census::stay_awake() {
  if (is_awake_) return;
  is_awake_ = true;
  for (auto& [lane, ring] : rings_) lane->emptied = detail::read_clock(clock_);
  wake_();
}

void Census::reopen_log(detail::Tallies& tallies, std::uint16_t space, std::uint64_t hash) {
  const std::lock_guard lock(mutex_);
  if (watched_[space].terms.threshold == 0) return;
  if (tallies.hit_log == nullptr) {
    auto trail = std::make_unique<Trail>();
    trail->space = space;
    detail::HitLog* const log = &trail->log;
    trails_.emplace(log, std::move(trail));
    tallies.hit_log = log;
  }
  Trail& trail = *trails_.at(tallies.hit_log);
  empty(trail, detail::read_clock(clock_));
  trail.is_open = true;
  trail.log.open();
  trail.log.add(hash);
  stay_awake();
}

void Census::add_slowly(Lane& lane, const ReadRing::Read& read, std::string_view key) {
  const std::lock_guard lock(mutex_);
  if (lane.ring == nullptr)
    lane.ring =
        &rings_.emplace_back(std::piecewise_construct, std::tuple(&lane), std::tuple()).second;
  empty(lane, detail::read_clock(clock_));
  lane.ring.load()->add(read, key);
}

void Census::empty(Lane& lane, Instant now) {
  const Instant since = std::exchange(lane.emptied, now);
  std::size_t stride = 1;
  std::size_t until_sampled = 0;
  lane.ring.load()->take(
      [&](std::size_t places) {
        has_had_reads_ = has_had_reads_ || places > 0;
        stride = stride_for(places);
        until_sampled = local::random_number() / 2 % stride;
      },
      [&](std::uint64_t hash) {
        if (counter_) counter_->prefetch(hash);
      },
      [&](const ReadRing::Read& read, std::string_view key) {
        if (until_sampled-- == 0) [[unlikely]] {
          until_sampled = stride - 1;
          const auto reads = static_cast<double>(stride << read.scale);
          top_.add(read.hash, read.space, key, reads, reads * read.bytes, now);
        }
        const hot::Terms terms =
            read.space == no_space ? rules_.terms_for(key) : watched_[read.space].terms;
        if (terms.threshold == 0) return;
        counter_->count(read.hash, since, terms, [&] {
          return key.empty() ? watched_[read.space].cache->text_of(read.hash)
                             : std::optional(std::string(key));
        });
      });
}

void Census::empty(Trail& trail, Instant now) {
  const Instant since = std::exchange(trail.emptied, now);
  const std::span<const std::uint64_t> hashes = trail.log.take();
  // A hit that slipped into a closed log may have lain there for any time.
  if (hashes.empty() || !trail.is_open) return;
  has_had_reads_ = true;
  const HotCache& cache = *watched_[trail.space].cache;
  const std::size_t stride = stride_for(hashes.size());
  for (std::size_t i = local::random_number() / 2 % stride; i < hashes.size(); i += stride) {
    const auto reads = static_cast<double>(stride);
    top_.add(hashes[i], trail.space, {}, reads, reads * cache.weight_of(hashes[i]), now);
  }
  counter_->count_all(hashes, since, watched_[trail.space].terms,
                      [&](std::uint64_t hash) { return cache.text_of(hash); });
}

void Census::empty_all(Instant now) {
  for (auto& [lane, ring] : rings_) empty(*lane, now);
  for (const auto& [log, trail] : trails_) empty(*trail, now);
}

void Census::close_logs(Instant now) {
  for (const auto& [log, trail] : trails_) {
    trail->log.close();
    empty(*trail, now);
    trail->is_open = false;
  }
}

hot::Report Census::report(std::size_t nodes, const HotList* listed) {
  const auto rests_until = [&](const std::string& key) {
    // Reads are dated early by up to a tick, and nodes' clocks differ a little.
    constexpr Duration margin(200);
    const Instant until = listed != nullptr ? listed->until(key) : 0;
    if (until == 0) return until;
    const hot::Terms terms = rules_.terms_for(key);
    return until - (terms.hold + terms.window + margin).count();
  };
  const std::lock_guard lock(mutex_);
  if (counter_) counter_->set_nodes(nodes);
  empty_all(detail::read_clock(clock_));
  hot::Report report{detail::read_clock(clock_), {}};
  if (counter_) report.reads = counter_->take(report.time, rests_until);
  for (hot::Reads& reads : report.reads) reads.terms = rules_.terms_for(reads.key);
  std::erase_if(report.reads, [](const hot::Reads& reads) { return reads.terms.threshold == 0; });
  return report;
}

void Census::end_rests() {
  const std::lock_guard lock(mutex_);
  if (counter_) counter_->end_rests();
}

std::vector<TopKey> Census::top() {
  const std::lock_guard lock(mutex_);
  const Instant now = detail::read_clock(clock_);
  empty_all(now);
  return top_.keys(
      [&](std::uint16_t space, std::uint64_t hash) { return watched_[space].cache->text_of(hash); },
      now);
}

bool Census::is_idle() {
  const std::lock_guard lock(mutex_);
  // So that the next hit wakes it. Closing them may turn up reads.
  if (!has_had_reads_) close_logs(detail::read_clock(clock_));
  if (std::exchange(has_had_reads_, false)) return false;
  is_awake_ = false;
  local::heavy_fence();
  is_awake_ = std::ranges::any_of(rings_, [](const auto& each) { return !each.second.empty(); });
  return !is_awake_;
}

}  // namespace levee::engine
