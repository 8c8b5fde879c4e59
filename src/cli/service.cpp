#include "cli/service.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <chrono>

namespace levee::cli {

Service::Service(Hangup hangup) {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::signal(SIGPIPE, SIG_IGN);

  // Left to itself, malloc keeps megabytes for each thread that has once handled a large value. The
  // count stays well under the kernel's limit on mappings.
  mallopt(M_MMAP_THRESHOLD, 64 << 10);
  mallopt(M_MMAP_MAX, 30'000);

  sigemptyset(&stop_signals_);
  sigaddset(&stop_signals_, SIGTERM);
  sigaddset(&stop_signals_, SIGINT);
  // A blocked signal is delivered even if it is ignored, which would defeat nohup.
  struct sigaction before{};
  sigaction(SIGHUP, nullptr, &before);
  if (hangup == Hangup::stop && before.sa_handler != SIG_IGN) sigaddset(&stop_signals_, SIGHUP);
  all_signals_ = stop_signals_;
  if (hangup == Hangup::reload) sigaddset(&all_signals_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &all_signals_, nullptr);
}

bool Service::await_reload() const {
  int received = 0;
  sigwait(&all_signals_, &received);
  return sigismember(&stop_signals_, received) == 0;
}

bool Service::stops_within(Duration time) const {
  const std::chrono::nanoseconds fraction = time % std::chrono::seconds(1);
  const timespec timeout{.tv_sec = time / std::chrono::seconds(1), .tv_nsec = fraction.count()};
  return sigtimedwait(&stop_signals_, nullptr, &timeout) > 0;
}

}  // namespace levee::cli
