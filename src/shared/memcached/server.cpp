#include "shared/memcached/server.hpp"

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "local/threads.hpp"

namespace levee::shared::memcached {
namespace {

constexpr std::size_t max_workers = 4;
constexpr std::size_t max_waiting = 16384;
constexpr std::size_t max_waiting_bytes = std::size_t{128} << 20;

Time current_time() { return std::chrono::steady_clock::now(); }

}  // namespace

Server::Server(Host host, Duration timeout)
    : host_(std::move(host)), timeout_(std::min(timeout, Duration(detail::never))) {}

void Server::start() {
  const Lock lock(mutex_);
  threads_.push_back(
      local::start_thread("levee-memcached", [self = shared_from_this()] { self->watch(); }));
}

void Server::submit(Work work, std::size_t bytes, Store::Done done) {
  const Lock lock(mutex_);
  if (is_closed_) return;
  if (!breaker_.is_open()) {
    if (waiting_.size() < max_waiting && waiting_bytes_ < max_waiting_bytes) {
      return enqueue(std::move(work), bytes, std::move(done));
    }
    trouble_ = complaint("has too much waiting for it");
  }
  refused_.push_back(std::move(done));
  wake_watcher_.notify_one();
}

void Server::begin_closing() {
  const Lock lock(mutex_);
  is_closed_ = true;
  wake_worker_.notify_all();
  wake_watcher_.notify_one();
}

void Server::join() {
  Lock lock(mutex_);
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  for (std::thread& thread : threads) {
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
  }
}

std::string Server::trouble() const {
  const Lock lock(mutex_);
  return breaker_.is_open() ? breaker_.reason() : trouble_;
}

std::string Server::complaint(const std::string& why) const {
  return fmt::format("Memcached at {}:{} {}", host_.name, host_.port, why);
}

void Server::enqueue(Work work, std::size_t bytes, Store::Done done) {
  waiting_.push_back(std::make_shared<Job>(
      Job{std::move(work), bytes, current_time() + timeout_, std::move(done)}));
  waiting_bytes_ += bytes;
  wake_worker_.notify_one();
  if (waiting_.size() <= idle_workers_ || threads_.size() > max_workers) return;
  try {
    threads_.push_back(
        local::start_thread("levee-memcached", [self = shared_from_this()] { self->serve(); }));
  } catch (const std::system_error&) {
    trouble_ = complaint("lacks a thread");
  }
}

void Server::serve() {
  std::optional<Connection> connection;
  Lock lock(mutex_);
  for (std::size_t failures_seen = 0;;) {
    ++idle_workers_;
    wake_worker_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
    --idle_workers_;
    if (is_closed_) return;
    const std::shared_ptr<Job> job = running_.emplace_back(std::move(waiting_.front()));
    waiting_.pop_front();
    waiting_bytes_ -= job->bytes;
    const bool is_suspect = std::exchange(failures_seen, failures_) != failures_;

    lock.unlock();
    if (is_suspect || !connection) connection.emplace(host_, timeout_);
    run(job, *connection);
    lock.lock();
  }
}

void Server::run(const std::shared_ptr<Job>& job, Connection& connection) {
  std::vector<Found> found;
  std::string failure;
  bool is_late = false;
  try {
    connection.set_deadline(job->deadline);
    found = std::exchange(job->work, nullptr)(connection);
  } catch (const Failure& error) {
    failure = complaint(error.what());
  } catch (const OutOfTime&) {
    is_late = true;
  }

  Lock lock(mutex_);
  if (!failure.empty()) {
    ++failures_;
    breaker_.fail(failure);
    wake_watcher_.notify_one();
  } else if (!is_late) {
    breaker_.succeed();
  }
  trouble_ = is_late ? too_slow() : failure;
  std::erase(running_, job);
  const Store::Done done = std::exchange(job->done, nullptr);
  lock.unlock();
  if (done) done(std::move(found));
}

void Server::watch() {
  Lock lock(mutex_);
  while (true) {
    const Time now = current_time();
    if (std::vector<Store::Done> failed = take_failed(now); !failed.empty()) {
      lock.unlock();
      for (Store::Done& done : failed) std::exchange(done, nullptr)({});
      lock.lock();
      continue;
    }
    if (is_closed_) return;
    if (breaker_.is_open() && waiting_.empty() && running_.empty() && breaker_.start_probe(now)) {
      probe();
    }
    // No job that comes meanwhile is due before this, so none has to wake the watcher.
    Time next = now + std::max(timeout_, Duration(1));
    if (breaker_.is_open()) next = std::min(next, now + guard::Breaker::probe_interval);
    if (!waiting_.empty()) next = std::min(next, waiting_.front()->deadline);
    for (const auto& job : running_) {
      if (job->done) next = std::min(next, job->deadline);
    }
    wake_watcher_.wait_until(lock, next);
  }
}

std::vector<Store::Done> Server::take_failed(Time now) {
  std::vector<Store::Done> failed = std::exchange(refused_, {});
  const auto take_if = [&](bool is_hopeless, Job& job) {
    if (job.deadline <= now) trouble_ = too_slow();
    if (!is_hopeless && job.deadline > now) return false;
    failed.push_back(std::exchange(job.done, nullptr));
    return true;
  };
  for (const auto& job : running_) {
    if (job->done) take_if(is_closed_, *job);
  }
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Job& job = *waiting_.front();
    if (!take_if(is_closed_ || (breaker_.is_open() && !job.is_probe), job)) break;
    waiting_bytes_ -= job.bytes;
  }
  return failed;
}

void Server::probe() {
  const auto read_any = [](Connection& connection) {
    connection.read("levee:probe");
    return std::vector<Found>();
  };
  enqueue(read_any, 0, [](const std::vector<Found>&) {});
  waiting_.back()->is_probe = true;
}

std::string Server::too_slow() const {
  return complaint(fmt::format("did not answer within {} ms", timeout_.count()));
}

}  // namespace levee::shared::memcached
