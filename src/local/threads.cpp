#include "local/threads.hpp"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <mutex>
#include <utility>

#include <levee/detail/thread_record.hpp>

namespace levee {
namespace {

using detail::ThreadRecord;

constinit detail::Hazard never_free{&never_free};
constexpr detail::ThreadLocals unregistered{.quick_hazard = &never_free};

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

class Registry {
 public:
  /// Never destroyed: threads and handles may outlive static destructors.
  static Registry& instance() {
    static auto* const registry = new Registry();
    return *registry;
  }

  ThreadRecord& acquire() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) {
      ThreadRecord& added = records_.emplace_back();
      added.index = static_cast<std::uint32_t>(records_.size() - 1);
      added.kernel_fences = kernel_fences_;
      spare_.reserve(records_.size());
      spare_.push_back(&added);
    }
    ThreadRecord* record = spare_.back();
    spare_.pop_back();
    pthread_setspecific(exit_hook_, record);
    return *record;
  }

  void fence() noexcept {
    if (!kernel_fences_) {
      fence_cell_.fetch_add(1);
    } else if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
      // The call worked at start, so a filter now forbids it, and readers rely on it.
      std::terminate();
    }
  }

  std::vector<const void*> hazards() {
    std::vector<const void*> found;
    const std::lock_guard lock(mutex_);
    for (const ThreadRecord& record : records_) {
      for (const detail::Hazard& hazard : record.hazards) {
        if (const void* entry = hazard.load()) found.push_back(entry);
      }
    }
    return found;
  }

 private:
  // A key's destructor runs after those of thread_local objects, which may still use a cache.
  Registry() {
    pthread_key_create(&exit_hook_, [](void* record) {
      detail::thread_locals = unregistered;
      const std::lock_guard lock(instance().mutex_);
      instance().spare_.push_back(static_cast<ThreadRecord*>(record));
    });
  }

  const bool kernel_fences_ = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  std::atomic<unsigned> fence_cell_{0};
  pthread_key_t exit_hook_{};
  std::mutex mutex_;
  std::deque<ThreadRecord> records_;
  std::vector<ThreadRecord*> spare_;
};

}  // namespace

namespace detail {

constinit thread_local ThreadLocals thread_locals = unregistered;

ThreadRecord& register_thread() {
  ThreadRecord& record = Registry::instance().acquire();
  thread_locals = {&record, record.kernel_fences ? record.hazards.data() : &never_free,
                   record.index};
  return record;
}

}  // namespace detail

namespace local {

void heavy_fence() noexcept { Registry::instance().fence(); }

Hazards::Hazards() {
  heavy_fence();
  sorted_ = Registry::instance().hazards();
  std::ranges::sort(sorted_);
}

bool Hazards::contains(const void* entry) const noexcept {
  // A search over a handful of random addresses would be mostly mispredicted branches.
  if (sorted_.size() <= 16) return std::ranges::count(sorted_, entry) != 0;
  return std::ranges::binary_search(sorted_, entry);
}

std::thread start_thread(const char* name, std::function<void()> body) {
  // A thread inherits its mask, so it never runs with the signals open.
  struct BlockedSignals {
    sigset_t before{};
    BlockedSignals() {
      sigset_t blocked;
      sigfillset(&blocked);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
      pthread_sigmask(SIG_BLOCK, &blocked, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

}  // namespace local
}  // namespace levee
