#pragma once

#include <cstdint>
#include <functional>

namespace levee::local {

/// Work that one background thread, shared by the whole process, repeats a few times a second. The
/// thread lives only while there are chores.
class Chore {
 public:
  /// `work` returns false when it need not run again.
  explicit Chore(std::function<bool()> work);
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  /// Waits for a run that is under way, unless called from it.
  ~Chore();

  /// Lets the work go on after this object has gone.
  void detach() noexcept { id_ = 0; }

 private:
  std::uint64_t id_;
};

}  // namespace levee::local
