#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "coherence/event.hpp"

namespace levee::coherence {

/// The keys that are being written, so that their commit may come at any moment with no
/// invalidation after it.
class Fences {
 public:
  static constexpr std::size_t most = 65'536;

  /// Takes a `fence`, which may be open already, or an `unfence`.
  void apply(const Event& event, Instant now);
  /// Removes and returns those whose time is up.
  std::vector<Event> take_lapsed(Instant now);

  [[nodiscard]] bool covers(Subject key) const;
  [[nodiscard]] std::size_t size() const { return open_.size(); }
  /// Each with the span that it has left.
  [[nodiscard]] std::vector<Event> events(Instant now) const;

 private:
  struct Fence {
    Event event;
    Instant until = 0;
  };

  std::map<std::pair<Subject, std::uint64_t>, Fence> open_;
  Instant next_lapse_ = detail::never;
};

}  // namespace levee::coherence
