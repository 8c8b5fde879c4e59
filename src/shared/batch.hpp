#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "shared/store.hpp"

// A batch of keys is cut into parts, each of one partition, and answered when all of them are.

namespace levee::shared {

struct Part {
  /// What its keys have in common.
  std::size_t group = 0;
  /// Where they are in the batch.
  std::vector<std::size_t> places{};
  std::size_t bytes = 0;
};

struct Member {
  std::size_t group;
  std::size_t bytes = 0;
};

/// Keeps the order within each group. An empty batch has one empty part, so that it is answered in
/// the same way as any other.
std::vector<Part> split(std::size_t size, std::size_t max_keys,
                        const std::function<Member(std::size_t place)>& describe);

class Gathering {
 public:
  Gathering(std::size_t size, std::size_t parts, Store::Done done);

  /// Any thread may call it, once for each part. Unless `found` has one for each place, they fail.
  void add(const std::vector<std::size_t>& places, std::vector<Found> found);

 private:
  std::vector<Found> found_;
  std::atomic<std::size_t> parts_left_;
  Store::Done done_;
};

}  // namespace levee::shared
