#include "relay/asides.hpp"

#include <utility>

#include <fmt/format.h>

#include "engine/alerts.hpp"
#include "engine/cache.hpp"

namespace levee::relay {
namespace {

using coherence::Event;

/// How long after its miss an app's SET is still expected.
constexpr Instant longest_load = 5000;
/// Or if there have been as many SETs as misses, of which one may have been a writer's. Any longer,
/// and a busy key that often changes would never be kept.
constexpr Instant usual_load = 1000;

constexpr std::size_t longest_key = 512;

}  // namespace

Aside::Aside(engine::Engine& engine, const std::string& name, const CacheOptions& options,
             Site& site, Copies& copies)
    : engine_(engine),
      name_(name),
      pattern_(options.key),
      jitter_(options.jitter),
      max_staleness_(options.max_staleness),
      copies_(copies),
      purger_(
          site, pattern_, [&copies](std::string_view key) { copies.end(copies.stripe_of(key)); },
          [this](const std::string& why) {
            engine_.alerts().raise(
                {"", name_, Level::error,
                 fmt::format(
                     "cache '{}' cannot delete its outdated keys from Redis, and keeps trying: {}",
                     name_, why)});
          }),
      author_(local::random_number()),
      cache_(engine.open_aside_cache(name, this)) {}

Aside::~Aside() {
  engine_.group().with_member([&](const auto&) { cache_.keeper = nullptr; });
}

bool Aside::has(std::string_view key) const {
  std::string scratch;
  if (key.size() > longest_key || !key.starts_with(pattern_.prefix())) return false;
  // To Redis, `n:007` is another key than `n:7`, and only that one is ever invalidated.
  return pattern_.match(key, scratch) == key.substr(pattern_.prefix().size());
}

Duration Aside::with_jitter(Duration ttl) const {
  return std::max(Duration(1), local::with_jitter(ttl, jitter_));
}

bool Aside::miss_or_wait(const std::string& key, std::int64_t client, std::function<void()> wake) {
  constexpr std::size_t most_keys = 200'000;
  const Instant now = engine_.group().now();
  const std::lock_guard lock(mutex_);
  if (now >= next_tidying_) {
    next_tidying_ = now + 1000;
    std::erase_if(missed_, [&](const auto& each) {
      const Missed& missed = each.second;
      return now >= std::max({missed.suspect_until, missed.overtaken_until, missed.unsure_until}) &&
             (missed.unanswered == 0 || now >= missed.last + longest_load);
    });
  }
  if (missed_.size() >= most_keys && !missed_.contains(key)) return false;
  Missed& missed = missed_[key];
  if (missed.unanswered == 0 || now >= missed.last + longest_load) {
    missed.unanswered = 0;
    missed.leader = client;
    missed.first = now;
    missed.waiters.clear();
  } else if (const Duration left(missed.first + patience.count() - now);
             wake && client != missed.leader && left > Duration(0)) {
    auto once = [wake = std::move(wake), is_done = std::make_shared<std::atomic<bool>>(false)] {
      if (!is_done->exchange(true)) wake();
    };
    engine_.timers().add(engine_.timers().after(left), once);
    missed.waiters.emplace_back(std::move(once));
    return true;
  }
  ++missed.unanswered;
  missed.last = now;
  return false;
}

bool Aside::is_overtaken(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = missed_.find(key);
  return found != missed_.end() && engine_.group().now() < found->second.overtaken_until;
}

void Aside::note_set(const std::string& key, std::int64_t client, bool is_suspect) {
  const Instant now = engine_.group().now();
  std::unique_lock lock(mutex_);
  const auto found = missed_.find(key);
  if (found == missed_.end()) return;
  Missed& missed = found->second;
  if (is_suspect && now < missed.overtaken_until) purger_.remove(key);
  if (missed.unanswered == 0) return;
  if (client != missed.leader) missed.unsure_until = missed.last + usual_load;
  if (--missed.unanswered == 0) missed.overtaken_until = missed.overtaken_at_least;
  if (is_suspect) missed.suspect_until = now + max_staleness_.count();
  const auto waiters = std::exchange(missed.waiters, {});
  lock.unlock();
  for (const auto& wake : waiters) wake();
}

void Aside::remove(std::vector<std::string> keys, detail::Acknowledge done) {
  for (const std::string& key : keys) {
    expect_delete(key);
    purger_.remove(key);
  }
  purger_.when_done([this, keys = std::move(keys), done = std::move(done)](bool is_done) {
    note_deletes(keys, is_done ? done : nullptr);
    if (!is_done) done(Ack::pending);
  });
}

void Aside::clear(detail::Acknowledge done) {
  purger_.remove_all([this, done = std::move(done)](bool is_done) {
    engine_.group().submit({{Event::Kind::clear, name_}}, is_done ? done : nullptr);
    if (!is_done) done(Ack::pending);
  });
}

void Aside::expect_delete(const std::string& key) {
  const Instant now = engine_.group().now();
  const std::lock_guard lock(mutex_);
  if (const auto found = missed_.find(key); found != missed_.end()) overtake(found->second, now);
}

void Aside::expect_flush() {
  const Instant now = engine_.group().now();
  const std::lock_guard lock(mutex_);
  for (auto& [key, missed] : missed_) overtake(missed, now);
}

void Aside::note_deletes(const std::vector<std::string>& keys, detail::Acknowledge done) {
  std::vector<Event> events;
  events.reserve(keys.size());
  for (const std::string& key : keys)
    events.push_back({Event::Kind::key, name_, engine::id_in(pattern_, key).value(), author_});
  engine_.group().submit(std::move(events), std::move(done));
}

bool Aside::overtake(Missed& missed, Instant now) {
  const bool is_awaited = missed.unanswered > 0;
  missed.overtaken_at_least = std::max(missed.overtaken_at_least,
                                       is_awaited ? missed.last + usual_load : missed.unsure_until);
  missed.overtaken_until = is_awaited ? missed.last + longest_load : missed.overtaken_at_least;
  return now < std::exchange(missed.suspect_until, 0);
}

// An app's own delete has its node's number. Any other is the feed's, and is done by its follower.
void Aside::hear(const Event& event, bool is_own_duty) {
  const Instant now = engine_.group().now();
  const std::lock_guard lock(mutex_);
  if (event.kind == Event::Kind::clear) {
    for (auto& [key, missed] : missed_) {
      if (overtake(missed, now)) purger_.remove(key);
    }
    copies_.end_all();
    if (is_own_duty) purger_.remove_all();
    return;
  }
  if (event.kind != Event::Kind::key) return;
  std::optional<std::string> text = engine::key_in(pattern_, event.id);
  if (!text) return;
  std::string& key = *text;
  copies_.end(copies_.stripe_of(key));
  const auto found = missed_.find(key);
  // This node's own delete comes after any SET that it has seen answered.
  const bool may_be_late =
      found != missed_.end() && overtake(found->second, now) && event.number != author_;
  if (may_be_late || (is_own_duty && event.number == 0)) purger_.remove(std::move(key));
}

}  // namespace levee::relay
