#pragma once

#include <atomic>
#include <list>
#include <utility>

namespace levee::local {

/// Something that a reload replaces, and that any thread reads with no lock. Every version lasts as
/// long as this does. One thread at a time may set it.
template <class T>
class Published {
 public:
  explicit Published(T first = {}) { set(std::move(first)); }

  void set(T next) { current_ = &versions_.emplace_back(std::move(next)); }
  const T& operator*() const noexcept { return *current_.load(std::memory_order_acquire); }
  const T* operator->() const noexcept { return &**this; }

 private:
  std::list<T> versions_;
  std::atomic<const T*> current_;
};

}  // namespace levee::local
