#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace levee::cli {

enum ExitCode : std::uint8_t {
  success,
  failure,
  bad_usage,
  bad_configuration,
  found_trouble,
  unreachable,
  pending
};

/// Ends the program with that code. With no message, what it has printed says it all.
class Failure : public std::runtime_error {
 public:
  explicit Failure(ExitCode exit_code, const std::string& message = "")
      : std::runtime_error(message), code(exit_code) {}

  ExitCode code;
};

}  // namespace levee::cli
