#include "engine/group/courier.hpp"

#include <future>
#include <utility>

namespace levee::engine {

using coherence::Member;

Courier::Courier(Group& group, const SharedOptions& options)
    : group_(group), timeout_(options.timeout), log_(options) {}

void Courier::start() {
  const auto answered = std::make_shared<std::promise<void>>();
  confirm([answered](bool) { answered->set_value(); });
  log_.schedule(Duration(0), [this] { begin_round(); });
  answered->get_future().wait_for(std::chrono::seconds(5));
}

void Courier::keep_within(Duration max_staleness) {
  max_staleness_ = std::min(max_staleness_.load(), max_staleness);
}

void Courier::every_round(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
}

void Courier::begin_round() {
  const std::size_t members = group_.with_member([&](Member& member) {
    member.tend(group_.now());
    group_.consider_duties();
    return member.members();
  });
  send();
  std::unique_lock lock(mutex_);
  const std::vector<std::function<void()>> tasks = tasks_;
  // The log may answer in time and yet never get to them.
  std::optional<coherence::Ticket> overdue;
  for (const auto& [ticket, awaited] : unacknowledged_) {
    if (awaited.until > std::chrono::steady_clock::now()) break;
    overdue = ticket;
  }
  lock.unlock();
  if (overdue) acknowledge(*overdue, Ack::pending);
  for (const auto& task : tasks) task();
  // Each round of each node costs the log's server a script.
  log_.schedule(max_staleness_.load() / (members <= 50 ? 20 : 8), [this] { begin_round(); });
}

void Courier::deliver(coherence::Ticket ticket, Acknowledge done) {
  std::unique_lock lock(mutex_);
  // Nobody waits for a log that is known to be down. The rounds find out when it is back.
  const bool is_down = is_closed_ || !trouble_.empty();
  if (done && !is_down)
    unacknowledged_.emplace(ticket, Awaited{std::exchange(done, nullptr),
                                            std::chrono::steady_clock::now() + 4 * timeout_});
  lock.unlock();
  if (done) done(Ack::pending);
  if (!is_down) send(Purpose::append);
}

void Courier::confirm(std::function<void(bool)> then) {
  std::unique_lock lock(mutex_);
  if (is_closed_ || !trouble_.empty()) {
    lock.unlock();
    return then(false);
  }
  to_confirm_.push_back(std::move(then));
  lock.unlock();
  send();
}

void Courier::send(Purpose purpose) {
  std::unique_lock lock(mutex_);
  is_wanted_ = is_out_;
  if (is_out_ || is_closed_ || has_left_) return;
  is_out_ = true;
  std::ranges::move(std::exchange(to_confirm_, {}), std::back_inserter(confirming_));
  const bool is_leaving = is_leaving_;
  const bool only_appends = purpose == Purpose::append && confirming_.empty();
  lock.unlock();
  if (only_appends && append_quickly()) return;
  coherence::LogRequest request =
      group_.with_member([&](Member& member) { return member.request(group_.now()); });
  const bool leaves = request.leaves = is_leaving && request.record.empty();
  log_.exchange(std::move(request), [this, leaves](const auto& reply, const std::string& error) {
    if (leaves) {
      const std::lock_guard guard(mutex_);
      has_left_ = true;
    }
    take(reply, error);
  });
}

bool Courier::append_quickly() {
  const auto append = group_.with_member([](Member& member) { return member.quick_append(); });
  if (!append) return false;
  log_.append(*append, [this, append](bool has_appended, const std::string& error) {
    if (!error.empty()) return take(std::nullopt, error);
    const auto [acknowledged, is_eager] = group_.with_member([&](Member& member) {
      if (has_appended) member.overhear(append->position, append->record, group_.now());
      return std::pair(member.acknowledged(), member.is_eager());
    });
    std::unique_lock lock(mutex_);
    const bool should_send = is_eager || is_wanted_;
    is_out_ = false;
    lock.unlock();
    if (should_send) send();
    acknowledge(acknowledged, Ack::done);
  });
  return true;
}

void Courier::take(const std::optional<coherence::LogReply>& reply, const std::string& error) {
  bool is_current = false;
  bool is_eager = false;
  const coherence::Ticket acknowledged = group_.with_member([&](Member& member) {
    is_current = reply && member.take(*reply, group_.now());
    is_eager = reply && member.is_eager();
    return member.acknowledged();
  });

  std::unique_lock lock(mutex_);
  trouble_ = reply ? "" : error.empty() ? "no answer" : error;
  joins_in_a_row_ = reply && reply->has_joined ? std::min(joins_in_a_row_ + 1, 3) : 0;
  if (joins_in_a_row_ == 3)
    trouble_ = "it loses its keys at once, as when Redis has no memory to spare";
  const bool is_down = !trouble_.empty();
  const bool is_decided = is_current || is_down || !reply->is_settled;
  Confirmations decided = is_decided ? std::exchange(confirming_, {}) : Confirmations();
  if (is_down) std::ranges::move(std::exchange(to_confirm_, {}), std::back_inserter(decided));
  const bool should_send = !is_down && (is_eager || is_wanted_ || is_leaving_);
  const bool should_listen = is_current && !is_down && !std::exchange(is_listening_, true);
  is_out_ = false;
  has_answer_.notify_all();
  lock.unlock();

  if (should_send) send();
  acknowledge(acknowledged, Ack::done);
  if (is_down) acknowledge(UINT64_MAX, Ack::pending);
  for (const auto& then : decided) then(is_current && !is_down);
  if (should_listen) listen();
}

void Courier::listen() {
  const coherence::Position position =
      group_.with_member([](Member& member) { return member.history()->applied().position; });
  log_.listen(position, [this, position](const std::optional<log::Log::Records>& records) {
    const bool has_moved = records && group_.with_member([&, now = group_.now()](Member& member) {
      for (const auto& [place, record] : *records) member.overhear(place, record, now);
      return member.history()->applied().position > position;
    });
    if (records && (records->empty() || has_moved)) return listen();
    // The next exchange that brings the node up to date starts it again.
    {
      const std::lock_guard lock(mutex_);
      is_listening_ = false;
    }
    if (records) send();
  });
}

void Courier::acknowledge(coherence::Ticket ticket, Ack ack) {
  std::vector<Acknowledge> due;
  {
    const std::lock_guard lock(mutex_);
    const auto end = unacknowledged_.upper_bound(ticket);
    for (auto each = unacknowledged_.begin(); each != end; ++each)
      due.push_back(std::move(each->second.done));
    unacknowledged_.erase(unacknowledged_.begin(), end);
  }
  for (const Acknowledge& done : due) done(ack);
}

std::string Courier::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void Courier::close() {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_leaving_, true)) return;
  lock.unlock();
  send();
  lock.lock();
  has_answer_.wait_for(lock, 4 * timeout_,
                       [&] { return !is_out_ && (has_left_ || !trouble_.empty()); });
  is_closed_ = true;
  lock.unlock();
  log_.close();
  take(std::nullopt, "the node has been shut down");
}

}  // namespace levee::engine
