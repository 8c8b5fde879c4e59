#include "relay/purger.hpp"

#include <utility>

#include "redis/replies.hpp"

namespace levee::relay {
namespace {

std::string glob_under(const std::string& prefix) {
  std::string glob;
  for (const char c : prefix) glob.append(1, '\\').append(1, c);
  return glob + '*';
}

}  // namespace

Purger::Purger(Site& site, const key::Pattern& pattern,
               std::function<void(std::string_view)> on_deleted,
               std::function<void(const std::string&)> on_trouble)
    : site_(site),
      pattern_(pattern),
      on_deleted_(std::move(on_deleted)),
      on_trouble_(std::move(on_trouble)) {}

void Purger::remove(std::string key) {
  constexpr std::size_t most_waiting = 100'000;
  if (site_.is_own(key)) return;
  const std::lock_guard lock(mutex_);
  keys_.insert(std::move(key));
  if (keys_.size() > most_waiting) {
    keys_.clear();
    wants_scan_ = true;
  }
  if (!std::exchange(is_working_, true)) schedule(Duration(0));
}

void Purger::remove_all(OnEnd then) {
  const std::lock_guard lock(mutex_);
  if (then) waiters_.push_back(std::move(then));
  wants_scan_ = true;
  if (!std::exchange(is_working_, true)) schedule(Duration(0));
}

void Purger::when_done(OnEnd then) {
  std::unique_lock lock(mutex_);
  if (is_working_) return waiters_.push_back(std::move(then));
  lock.unlock();
  then(true);
}

void Purger::schedule(Duration delay) {
  site_.client().schedule(delay, [this] { work(); });
}

// Each round deletes some keys and takes a step of the scan, so that neither holds the other up.
void Purger::work() {
  constexpr std::size_t most_in_a_round = 2000;
  std::unique_lock lock(mutex_);
  std::set<std::string> keys;
  while (!keys_.empty() && keys.size() < most_in_a_round) keys.insert(keys_.extract(keys_.begin()));
  if (shards_left_ == 0 && std::exchange(wants_scan_, false)) {
    scanned_ = site_.map();
    shards_left_ = std::max<std::size_t>(1, scanned_->shards.size());
    cursor_ = "0";
  }
  is_working_ = !keys.empty() || shards_left_ > 0;
  const auto waiters = is_working_ ? std::vector<OnEnd>() : std::exchange(waiters_, {});
  lock.unlock();
  for (const OnEnd& then : waiters) then(true);
  if (shards_left_ > 0) scan();
  send_deletes(std::move(keys));
}

void Purger::scan() {
  const std::size_t slot =
      scanned_->shards.empty() ? 0 : scanned_->shards[shards_left_ - 1].first_slot;
  ++requests_;
  site_.client().send(
      {.words = {"SCAN", cursor_, "MATCH", glob_under(pattern_.prefix()), "COUNT", "1000"},
       .key = redis::key_in_slots(slot, slot)},
      [this](const resp::Reply& reply) {
        std::string scratch;
        for (const resp::Reply& key : redis::element(reply, 1).elements) {
          if (pattern_.match(key.text, scratch)) remove(key.text);
        }
        if (!reply.is_error()) cursor_ = redis::element(reply, 0).text;
        if (!reply.is_error() && cursor_ == "0") --shards_left_;
        // A cursor means nothing to another server, and keys may have moved behind it.
        if (shards_left_ == 0 && site_.map() != scanned_) remove_all();
        end_step(reply);
      });
}

void Purger::send_deletes(std::set<std::string> keys) {
  requests_ += keys.size();
  while (!keys.empty()) {
    const std::string key = std::move(keys.extract(keys.begin()).value());
    site_.client().send({.words = {"UNLINK", key}, .key = key},
                        [this, key](const resp::Reply& reply) {
                          reply.is_error() ? remove(key) : on_deleted_(key);
                          end_step(reply);
                        });
  }
}

void Purger::end_step(const resp::Reply& reply) {
  if (reply.is_error()) failure_ = reply.text;
  if (--requests_ > 0) return;
  const std::string why = std::exchange(failure_, {});
  if (!std::exchange(has_complained_, !why.empty()) && !why.empty()) on_trouble_(why);
  std::unique_lock lock(mutex_);
  const bool is_done = why.empty() && !wants_scan_ && shards_left_ == 0 && keys_.empty();
  const auto waiters = is_done || !why.empty() ? std::exchange(waiters_, {}) : std::vector<OnEnd>();
  lock.unlock();
  for (const OnEnd& then : waiters) then(is_done);
  schedule(Duration(why.empty() ? 0 : 100));
}

}  // namespace levee::relay
