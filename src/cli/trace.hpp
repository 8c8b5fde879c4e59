#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace levee::cli {

/// A sequence of reads. Each distinct key has a number.
struct Trace {
  /// As `read_key_lines` does.
  static Trace read(const std::string& name);

  std::vector<std::uint32_t> reads;
  std::size_t distinct_keys = 0;
  std::size_t mean_key_size = 0;
};

}  // namespace levee::cli
