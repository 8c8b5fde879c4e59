#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <levee/clock.hpp>
#include <levee/error.hpp>
#include <levee/handle.hpp>

namespace levee {

/// Where an answer came from.
enum class Tier : std::uint8_t { local, source, shared, fallback };

/// The answer to a read that may load: a value, absent, or an error. It keeps its value as a Handle
/// does.
template <class V>
class Result {
 public:
  Result() = default;
  Result(Handle<V> value, Tier tier, Duration age, bool is_stale = false) noexcept
      : value_(std::move(value)), age_(age), tier_(tier), is_stale_(is_stale) {}
  explicit Result(std::shared_ptr<const Error> error) noexcept : error_(std::move(error)) {}

  [[nodiscard]] bool has_value() const noexcept { return value_.has_value(); }
  /// The source says that there is no such key.
  [[nodiscard]] bool absent() const noexcept { return !has_value() && !failed(); }
  [[nodiscard]] bool failed() const noexcept { return error_ != nullptr; }

  /// Whether there is a value. Throws the error if the read failed, so that `if (result)` cannot
  /// take a failure for absence.
  explicit operator bool() const {
    if (!has_value() && failed()) [[unlikely]] {
      throw Error(*error_);
    }
    return has_value();
  }

  /// Throws the error if the read failed, and std::bad_optional_access if the key is absent.
  [[nodiscard]] const V& value() const {
    if (!*this) [[unlikely]] {
      throw std::bad_optional_access();
    }
    return *value_;
  }
  const V& operator*() const { return value(); }
  const V* operator->() const { return std::addressof(value()); }

  /// Requires `failed()`.
  [[nodiscard]] const Error& error() const noexcept { return *error_; }
  [[nodiscard]] Tier tier() const noexcept { return tier_; }
  /// The value stands in for one that could not be loaded: it is out of date, or the fallback.
  [[nodiscard]] bool stale() const noexcept { return is_stale_; }
  /// How old the answer was when it was read. Zero from a LocalCache made without a loader,
  /// whose entries save the room for it.
  [[nodiscard]] Duration age() const noexcept { return age_; }

 private:
  Handle<V> value_;
  std::shared_ptr<const Error> error_;
  Duration age_{0};
  Tier tier_ = Tier::source;
  bool is_stale_ = false;
};

}  // namespace levee
