#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/clock.hpp>
#include <levee/writing.hpp>

namespace levee {

namespace engine {
class Detector;
}

/// When keys are hot. A key goes by the rule that names it, or else the longest prefix of it.
struct HotRule {
  bool operator==(const HotRule&) const = default;

  /// Set one of these two.
  std::optional<std::string> prefix{};
  std::optional<std::string> key{};
  /// Reads over all nodes within `window`. With 0, its keys are never hot.
  std::optional<std::size_t> threshold{};
  Duration window = std::chrono::seconds(1);
  /// How long a key stays hot after it last had that many.
  Duration hold = std::chrono::seconds(60);
};

/// Estimates, from a sample of the last few seconds.
struct TopKey {
  std::string key{};
  double reads_per_second = 0;
  double bytes_per_second = 0;
};

/// The most read keys over the group, up to 100 by each measure.
struct TopKeys {
  std::vector<TopKey> by_reads{};
  std::vector<TopKey> by_bytes{};
};

/// A node's detector of hot keys. The reads of its caches are counted without any call here. Any
/// thread may use it, and what changes something reaches every node of the group.
class HotKeys {
 public:
  /// Counts a read of any text, such as `login:ann`. A key over 1,000 bytes is never hot.
  void record(std::string_view key) const;
  [[nodiscard]] bool is_hot(std::string_view key) const;
  /// Those that are hot now, in order.
  [[nodiscard]] std::vector<std::string> list() const;
  /// It asks the group's Redis, and without that gives this node's own.
  [[nodiscard]] TopKeys top() const;

  /// By default, until it is unmarked. These and the next two throw OptionError.
  Ack mark(const std::string& key, Duration hold = Duration::max()) const;
  /// It turns hot again if its reads still reach its threshold.
  Ack unmark(const std::string& key) const;
  /// It takes the place of any rule for the same prefix or key.
  Ack set_rule(const HotRule& rule) const;
  /// Undoes that for the rule's prefix or key, so that each node's own options apply again.
  Ack reset_rule(const HotRule& rule) const;
  [[nodiscard]] std::vector<HotRule> rules() const;

 private:
  friend class Node;
  explicit HotKeys(std::shared_ptr<engine::Detector> detector) : detector_(std::move(detector)) {}

  std::shared_ptr<engine::Detector> detector_;
};

}  // namespace levee
