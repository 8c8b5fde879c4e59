#pragma once

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace levee {

enum class ErrorCode : std::uint8_t {
  source,      ///< The loader or the database failed, or ran past the source's `timeout`.
  overloaded,  ///< The load was shed to keep the source within its budget.
  deadline,    ///< This reader stopped waiting. The load goes on for the others.
  reentrant,   ///< A loader or a `compute` function used the key that it is working on.
  shutdown,    ///< The node was destroyed first.
};

/// Why a read has no answer. It never stands for "absent".
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::exception_ptr cause = nullptr)
      : std::runtime_error(message), code_(code) {
    cause_ = std::move(cause);
  }

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  /// What the loader threw, if anything.
  [[nodiscard]] const std::exception_ptr& cause() const noexcept { return cause_; }

 private:
  ErrorCode code_;
  std::exception_ptr cause_;
};

/// Thrown for options that cannot work, when the cache or node is made.
class OptionError : public std::invalid_argument {
 public:
  explicit OptionError(const std::string& message, std::vector<std::string> setting = {})
      : std::invalid_argument(message), setting_(std::move(setting)) {}

  /// The setting at fault as a configuration file names it, such as {"cache", "user", "ttl"}.
  [[nodiscard]] const std::vector<std::string>& setting() const noexcept { return setting_; }

 private:
  std::vector<std::string> setting_;
};

}  // namespace levee
