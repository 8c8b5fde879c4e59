#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "hot/report.hpp"

namespace levee::hot {

/// A key that has reached its threshold, and until when that makes it hot.
struct Verdict {
  std::string key;
  Instant until;
  Duration hold;
};

/// Adds up reports over each key's sliding window, for one node or for a group. Reads count from
/// the earliest time that they may have had, so no key is found that is under its threshold. It has
/// no locks or clock.
class Adder {
 public:
  static constexpr std::size_t most_keys = 1 << 16;

  std::vector<Verdict> add(const Report& report);
  [[nodiscard]] std::size_t size() const { return keys_.size(); }

 private:
  struct Window {
    /// When the reads began, and how many there were. The oldest is first.
    std::vector<std::pair<Instant, std::uint64_t>> steps;
    Instant latest = 0;
    Instant lapses = 0;
    /// Of the threshold.
    double share = 0;
  };

  void make_room(Instant now);

  std::unordered_map<std::string, Window> keys_;
  Instant next_tidying_ = 0;
};

}  // namespace levee::hot
