#include "local/housekeeper.hpp"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <levee/clock.hpp>

#include "local/threads.hpp"

namespace levee::local {
namespace {

class Housekeeper {
 public:
  /// Never destroyed: a cache may outlive static destructors.
  static Housekeeper& instance() {
    static auto* const housekeeper = new Housekeeper();
    return *housekeeper;
  }

  std::uint64_t add(std::function<bool()> work) {
    const std::lock_guard lock(mutex_);
    if (thread_ == std::thread::id()) {
      std::thread thread = start_thread("levee-sweep", [this] { run(); });
      thread_ = thread.get_id();
      thread.detach();
    }
    chores_.emplace(++last_id_, std::move(work));
    return last_id_;
  }

  void remove(std::uint64_t id) {
    std::unique_lock lock(mutex_);
    if (running_ == id && std::this_thread::get_id() == thread_) {
      running_ = 0;  // the chore has cancelled itself
      return;
    }
    finished_.wait(lock, [&] { return running_ != id; });
    chores_.erase(id);
  }

 private:
  void run() {
    std::unique_lock lock(mutex_);
    while (!chores_.empty()) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      detail::renew_clock_bound();
      lock.lock();
      for (auto chore = chores_.begin(); chore != chores_.end();) {
        running_ = chore->first;
        lock.unlock();
        const bool again = chore->second();
        lock.lock();
        const bool is_cancelled = std::exchange(running_, 0) == 0;
        finished_.notify_all();
        chore = again && !is_cancelled ? std::next(chore) : chores_.erase(chore);
      }
    }
    thread_ = {};
  }

  std::mutex mutex_;
  std::condition_variable finished_;
  std::map<std::uint64_t, std::function<bool()>> chores_;
  std::uint64_t last_id_ = 0;
  std::uint64_t running_ = 0;
  std::thread::id thread_;
};

}  // namespace

Chore::Chore(std::function<bool()> work) : id_(Housekeeper::instance().add(std::move(work))) {}

Chore::~Chore() {
  if (id_ != 0) Housekeeper::instance().remove(id_);
}

}  // namespace levee::local
