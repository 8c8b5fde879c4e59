#pragma once

#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <string>

namespace levee::test {

/// A sanitizer's own memory drowns out the program's.
#ifdef LEVEE_SANITIZED
inline constexpr bool can_measure_memory = false;
#else
inline constexpr bool can_measure_memory = true;
#endif

/// A size from a process's status, such as RssAnon or VmHWM, in bytes.
inline std::size_t memory_status(const std::string& field, const std::string& process = "self") {
  std::ifstream status("/proc/" + process + "/status");
  for (std::string word; status >> word;) {
    if (std::size_t kib = 0; word == field + ":" && status >> kib) return kib * 1024;
  }
  throw std::runtime_error("no " + field + " in the status of process " + process);
}

}  // namespace levee::test
