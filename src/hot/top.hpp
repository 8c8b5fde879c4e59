#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "hot/report.hpp"

namespace levee::hot {

/// The keys with the most reads or bytes in a sample, whose weight halves every two seconds. It has
/// no locks or clock.
class Top {
 public:
  /// For a key that came without its text.
  using Name = std::function<std::optional<std::string>(std::uint16_t space, std::uint64_t hash)>;

  void add(std::uint64_t hash, std::uint16_t space, std::string_view key, double reads,
           double bytes, Instant now);
  /// The first 100 by each measure.
  [[nodiscard]] std::vector<TopKey> keys(const Name& name, Instant now);

 private:
  struct Sum {
    std::uint16_t space;
    std::string key;
    double reads = 0;
    double bytes = 0;
  };

  void age(Instant now);
  /// Removes all but that many by each measure.
  static void keep_first(std::unordered_map<std::uint64_t, Sum>& sums, std::size_t count);

  std::unordered_map<std::uint64_t, Sum> sums_;
  Instant aged_ = 0;
  /// The seconds that the sums are of, weighted as they are.
  double seconds_ = 0;
};

/// Adds up the keys of several nodes.
TopKeys combine(std::span<const Chart> charts);

}  // namespace levee::hot
