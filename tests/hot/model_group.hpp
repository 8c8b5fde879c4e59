#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include <levee/hash.hpp>

#include "hot/adder.hpp"
#include "hot/counter.hpp"

namespace levee::hot {

/// Nodes' counters and the adder that their reports go to, with nothing in between but the format.
class ModelGroup {
 public:
  ModelGroup(std::size_t nodes, Terms terms) : counters_(nodes), terms_(terms) {
    for (Counter& counter : counters_) counter.set_nodes(nodes);
  }

  void read(std::size_t node, const std::string& key) {
    counters_[node].count(detail::xxh3(key, node), now, terms_, [&] { return std::optional(key); });
  }

  /// The node is replaced by a new one.
  void restart(std::size_t node) {
    counters_[node] = {};
    counters_[node].set_nodes(counters_.size());
  }

  /// Lets that time pass, and returns the keys that the reports then show to be hot.
  std::vector<std::string> tick(Duration span) {
    now += span.count();
    std::vector<std::string> found;
    for (Counter& counter : counters_) {
      Report report{now, counter.take()};
      if (report.reads.empty()) continue;
      for (Reads& reads : report.reads) reads.terms = terms_;
      const std::string sent = report.encode();
      ++reports;
      bytes += sent.size();
      for (Verdict& verdict : adder.add(Report::decode(sent)))
        found.push_back(std::move(verdict.key));
    }
    return found;
  }

  /// Near where the counters' short times come round.
  Instant now = (Instant{1} << 32) - 1500;
  Adder adder;
  std::size_t reports = 0;
  std::size_t bytes = 0;

 private:
  std::deque<Counter> counters_;
  Terms terms_;
};

}  // namespace levee::hot
