#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "guard/breaker.hpp"
#include "shared/memcached/connection.hpp"
#include "shared/store.hpp"

namespace levee::shared::memcached {

/// One server's queue, breaker and threads, so that it holds up no other. A watcher keeps the
/// deadlines, which the workers, being blocked, cannot. Each thread has a share in the object, so
/// that a callback may close it.
class Server : public std::enable_shared_from_this<Server> {
 public:
  using Work = std::function<std::vector<Found>(Connection&)>;

  Server(Host host, Duration timeout);

  void start();
  /// `done` gets nothing if the work fails. `bytes` is what the work holds.
  void submit(Work work, std::size_t bytes, Store::Done done);
  /// Fails what is outstanding, without waiting.
  void begin_closing();
  void join();

  [[nodiscard]] std::string trouble() const;
  [[nodiscard]] const Host& host() const { return host_; }
  /// `why` follows the server's name.
  [[nodiscard]] std::string complaint(const std::string& why) const;

 private:
  struct Job {
    Work work;
    std::size_t bytes;
    Time deadline;
    /// Whoever takes it calls it.
    Store::Done done;
    bool is_probe = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  void enqueue(Work work, std::size_t bytes, Store::Done done);
  void serve();
  void run(const std::shared_ptr<Job>& job, Connection& connection);
  void watch();
  std::vector<Store::Done> take_failed(Time now);
  void probe();
  [[nodiscard]] std::string too_slow() const;

  const Host host_;
  const Duration timeout_;

  mutable std::mutex mutex_;
  std::condition_variable wake_worker_;
  std::condition_variable wake_watcher_;
  std::vector<std::thread> threads_;
  std::size_t idle_workers_ = 0;
  /// Both are in order of deadline.
  std::deque<std::shared_ptr<Job>> waiting_;
  std::deque<std::shared_ptr<Job>> running_;
  std::size_t waiting_bytes_ = 0;
  std::vector<Store::Done> refused_;
  guard::Breaker breaker_;
  /// A failure makes every connection from before it suspect.
  std::size_t failures_ = 0;
  std::string trouble_;
  bool is_closed_ = false;
};

}  // namespace levee::shared::memcached
