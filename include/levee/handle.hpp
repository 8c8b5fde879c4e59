#pragma once

#include <memory>
#include <utility>

#include <levee/detail/entry.hpp>

namespace levee {

/// A cached value, or nothing. The value stays valid while the handle lives, even if it is evicted
/// or its cache is destroyed, and it holds back no other entry. A handle may be copied, and used or
/// destroyed on any thread.
template <class V>
class Handle {
 public:
  Handle() = default;
  Handle(detail::Guard guard, const V& value) noexcept
      : guard_(std::move(guard)), value_(std::addressof(value)) {}

  [[nodiscard]] bool has_value() const noexcept { return static_cast<bool>(guard_); }
  explicit operator bool() const noexcept { return has_value(); }
  const V& operator*() const noexcept { return *value_; }
  const V* operator->() const noexcept { return value_; }

  /// A copy of the value, or `fallback`.
  [[nodiscard]] V value_or(V fallback) const {
    if (has_value()) return *value_;
    return fallback;
  }

 private:
  detail::Guard guard_;
  const V* value_ = nullptr;
};

}  // namespace levee
