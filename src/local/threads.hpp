#pragma once

#include <functional>
#include <thread>
#include <vector>

namespace levee::local {

/// Acts as a full fence on every thread of the process, which lets `ThreadRecord::publish` go
/// without one. It costs microseconds.
void heavy_fence() noexcept;

/// The entries that threads are reading. Covers all that were out of the table before it was made.
class Hazards {
 public:
  Hazards();
  [[nodiscard]] bool contains(const void* entry) const noexcept;

 private:
  std::vector<const void*> sorted_;
};

/// A thread that shows under `name` in `top` and leaves the process's signals to the app.
std::thread start_thread(const char* name, std::function<void()> body);

}  // namespace levee::local
