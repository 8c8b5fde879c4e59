#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <ranges>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "coherence/exchange.hpp"
#include "coherence/item.hpp"

namespace levee::coherence {

/// What a node remembers of one lineage of the log, in order to judge stamps: every clear, the
/// latest tags, and the keys of the last few seconds. Older keys are the marks' business.
class History {
 public:
  struct Limits {
    Duration age = std::chrono::seconds(30);
    std::size_t bytes = std::size_t{8} << 20U;
    /// As many as the log keeps.
    std::size_t tags = 100'000;
  };

  struct Entry {
    Position position;
    Instant time;
    std::uint64_t author;
    /// Empty unless it invalidates keys.
    std::string record;
    std::vector<Subject> subjects;
  };

  History(std::uint64_t lineage, const LogReply::Snapshot& snapshot, const Limits& limits);

  /// `bytes` is the record as it came.
  void add(Position position, const Record& record, std::string_view bytes, Instant now);
  /// The log has had nothing up to here that was not added.
  void advance(Position position) { applied_ = std::max(applied_, position); }
  void forget_old(Instant now);

  /// Whether no invalidation so far has overtaken the item.
  [[nodiscard]] bool upholds(const Item& item, Subject cache, Subject key,
                             const std::optional<Mark>& mark) const;
  /// Whether that fence has been closed lately.
  [[nodiscard]] bool has_closed(const Event& fence) const;

  [[nodiscard]] Stamp applied() const { return {lineage_, applied_}; }
  /// It has every invalidation of a key after this.
  [[nodiscard]] Position floor() const { return floor_; }
  /// It has every record after this.
  [[nodiscard]] Position start() const { return start_; }
  [[nodiscard]] std::ranges::subrange<std::deque<Entry>::const_iterator> after(
      Position position) const;

 private:
  using Floors = std::unordered_map<Subject, Position>;

  void raise_tag(Subject tag, Position position);

  Limits limits_;
  std::uint64_t lineage_;
  Position applied_;
  Position start_;
  Position floor_;
  std::deque<Entry> entries_;
  std::size_t bytes_ = 0;
  Floors keys_;
  Floors cleared_;
  Floors tags_;
  std::deque<Floor> tags_in_order_;
};

/// What the log knows a fence on one key by.
std::uint64_t fence_id(const Event& fence);

/// The position before which an event makes its subject invalid, with 0 for its own.
Position floor_of(const Event& event, std::uint64_t lineage);

}  // namespace levee::coherence
