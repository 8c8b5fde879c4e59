#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include <levee/levee.hpp>

namespace levee {
namespace {

constexpr std::size_t memory = 2'000'000;

/// Negative keys are absent, and the others have 100 bytes.
Cache<int, std::string> add_cache(Node& node, const std::string& name, CacheOptions options = {}) {
  return node.cache<int, std::string>(name, std::move(options), [](const std::vector<int>& keys) {
    std::vector<std::optional<std::string>> values(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] >= 0) values[i].emplace(100, 'x');
    }
    return values;
  });
}

/// Returns how many were hits.
std::ptrdiff_t read_range(const Cache<int, std::string>& cache, int first, int count) {
  std::ptrdiff_t hits = 0;
  for (std::vector<int> keys(500); count > 0; first += 500, count -= 500) {
    std::iota(keys.begin(), keys.end(), first);
    hits += std::ranges::count(cache.get_many(keys), Tier::local, &Result<std::string>::tier);
  }
  return hits;
}

TEST(Memory, IsSharedByAllCaches) {
  Node node({.memory = memory});
  const auto first = add_cache(node, "first");
  const auto second = add_cache(node, "second");
  read_range(first, 0, 20'000);
  EXPECT_GT(first.bytes(), memory * 8 / 10);
  for (int pass = 0; pass < 5; ++pass) read_range(second, 0, 5000);
  EXPECT_GT(second.size(), 4000U);
  EXPECT_LE(first.bytes() + second.bytes(), memory);
}

TEST(Memory, AFloodOfAbsentKeysTakesATenth) {
  Node node({.memory = memory});
  const auto cache = add_cache(node, "users");
  read_range(cache, 0, 6000);
  const std::size_t real_bytes = cache.bytes();
  read_range(cache, -100'000, 100'000);
  EXPECT_LE(cache.bytes() - real_bytes, memory / 10);
  EXPECT_EQ(read_range(cache, 0, 6000), 6000);
}

TEST(Memory, AQuotaCapsACacheAndKeepsItsShare) {
  Node node({.memory = memory});
  const auto capped = add_cache(node, "capped", {.memory = 500'000});
  const auto greedy = add_cache(node, "greedy");
  read_range(greedy, 0, 20'000);
  read_range(capped, 0, 20'000);
  read_range(greedy, 0, 20'000);
  EXPECT_LE(capped.bytes(), 500'000U);
  EXPECT_GT(capped.bytes(), 450'000U);
  EXPECT_LE(capped.bytes() + greedy.bytes(), memory);
}

TEST(Memory, AValueLargerThanAllOfItIsServedAndEvictsNothing) {
  Node node({.memory = memory});
  const auto cache = node.cache<std::size_t, std::string>(
      "sized", {}, [](std::size_t size) { return std::string(size, 'x'); });
  std::ignore = cache.get(100);
  EXPECT_EQ(cache.get(memory)->size(), memory);
  EXPECT_EQ(cache.size(), 1U);
}

}  // namespace
}  // namespace levee
