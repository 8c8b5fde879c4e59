#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "local/invariants.hpp"

/// Equal to any text with the same first letter.
struct Initial {
  std::string text;
  operator std::string_view() const { return text; }
  bool operator==(const Initial& other) const { return text[0] == other.text[0]; }
};

template <>
struct std::hash<Initial> {
  std::size_t operator()(const Initial& key) const {
    return static_cast<unsigned char>(key.text[0]);
  }
};

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::check_invariants;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

TEST(LocalCache, StoresReplacesAndErases) {
  LocalCache<std::string, std::string> cache({.max_entries = 10});
  EXPECT_FALSE(cache.get("a"));
  cache.put("a", "1");
  cache.put(std::string("a"), "2");
  EXPECT_EQ(*cache.get(std::string_view("a")), "2");
  EXPECT_EQ(cache.size(), 1U);
  EXPECT_TRUE(cache.erase("a"));
  EXPECT_FALSE(cache.erase("a"));
  EXPECT_EQ(cache.get("a").value_or("none"), "none");
}

TEST(LocalCache, ComparesKeysOfEveryLengthInFull) {
  struct SameHash {
    std::size_t operator()(std::string_view /*key*/) const { return 1; }
  };
  LocalCache<std::string, std::size_t, SameHash> cache({.max_entries = 100});
  for (std::size_t length = 0; length < 70; ++length) {
    const std::string key(length, '\0');
    cache.put(key, length);
    ASSERT_EQ(*cache.get(key), length);
    for (std::size_t i = 0; i < length; ++i) {
      ASSERT_FALSE(cache.get(std::string(key).replace(i, 1, "x"))) << length << " at " << i;
    }
  }
}

TEST(Hash, SpreadsTextKeysThatDifferInAnyOneByteOrInLength) {
  std::set<std::uint64_t> hashes;
  std::array<int, 64> buckets{};
  int keys = 0;
  for (std::size_t length = 1; length <= 40; ++length) {
    for (std::size_t i = 0; i < length; ++i) {
      for (char digit = '1'; digit <= '9'; ++digit, ++keys) {
        const std::uint64_t hash =
            Hash()(std::string(length, '0').replace(i, 1, 1, digit), 0x5eed'0123'4567'89ab);
        hashes.insert(hash);
        ++buckets.at(hash % buckets.size());
      }
    }
  }
  EXPECT_EQ(std::ssize(hashes), keys);
  for (const int count : buckets) EXPECT_NEAR(count, keys / 64.0, keys / 160.0);
}

TEST(LocalCache, TakesTupleKeysAndMoveOnlyValues) {
  LocalCache<std::tuple<int, std::string>, std::unique_ptr<int>> cache({.max_entries = 10});
  cache.put({1, "a"}, std::make_unique<int>(7));
  EXPECT_EQ(**cache.get({1, "a"}), 7);
  EXPECT_FALSE(cache.get({1, "b"}));
}

TEST(LocalCache, AlignsValues) {
  struct alignas(64) Wide {
    int number;
  };
  LocalCache<std::string, Wide> cache({.max_entries = 100});
  for (int i = 0; i < 100; ++i) {
    const std::string key(i, 'k');
    cache.put(key, {i});
    const auto found = cache.get(key);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&*found) % 64, 0U);
    EXPECT_EQ(found->number, i);
  }
}

TEST(LocalCache, RefusesOptionsThatCannotWork) {
  using Cache = LocalCache<int, int>;
  const auto complaint = [](const Cache::Options& options) {
    return [options] { const Cache cache(options); };
  };
  EXPECT_THAT(complaint({}), ThrowsMessage<OptionError>(HasSubstr("exactly one of")));
  EXPECT_THAT(complaint({.max_entries = 1, .max_bytes = 1}),
              ThrowsMessage<OptionError>(HasSubstr("exactly one of")));
  EXPECT_THAT(complaint({.max_weight = 1}), ThrowsMessage<OptionError>(HasSubstr("weigher")));
  EXPECT_THAT(complaint({.max_entries = 1, .ttl = 0s}),
              ThrowsMessage<OptionError>(HasSubstr("positive")));
  EXPECT_THAT(complaint({.max_entries = 1, .refresh_after = 1s}),
              ThrowsMessage<OptionError>(HasSubstr("needs a loader")));
}

TEST(LocalCache, CountsHitsMissesAndEvictions) {
  LocalCache<int, int> cache({.max_entries = 2});
  for (int key = 0; key < 5; ++key) cache.put(key, key);
  std::ignore = cache.get(4);
  std::ignore = cache.get(9);
  std::ignore = cache.peek(4);
  const Stats stats = cache.stats();
  EXPECT_EQ(stats.hits, 1U);
  EXPECT_EQ(stats.misses, 1U);
  EXPECT_EQ(stats.evictions, 3U);
  EXPECT_EQ(stats.hit_ratio(), 0.5);
}

TEST(LocalCache, ClearIsSeenAtOnceAndItsEntriesMakeWayFirst) {
  LocalCache<int, int> cache({.max_entries = 1000});
  for (int key = 0; key < 1000; ++key) {
    cache.put(key, key);
    std::ignore = cache.get(key);
  }
  cache.clear();
  EXPECT_EQ(cache.size(), 0U);
  EXPECT_FALSE(cache.get(1));
  for (int key = 1000; key < 1900; ++key) cache.put(key, key);
  EXPECT_EQ(cache.size(), 900U);
  check_invariants(cache);
}

TEST(LocalCache, AClearedEntryStaysDeadWhenItsEraComesRoundAgain) {
  LocalCache<int, int> cache({.max_entries = 10});
  test::sweep_only_on_request(cache);
  cache.put(1, 1);
  for (int clears = 0; clears < 1 << detail::Entry::era_bits; ++clears) cache.clear();
  EXPECT_FALSE(cache.get(1));
}

TEST(LocalCache, IteratesOverEachKeyOnceWhileTheTableGrows) {
  LocalCache<int, int> cache({.max_entries = 100'000});
  for (int key = 0; key < 1000; ++key) cache.put(key, -key);
  std::map<int, int> visits;
  int added = 1000;
  cache.for_each([&](int key, int value) {
    EXPECT_EQ(value, -key);
    if (key >= 1000) return;
    ++visits[key];
    for (int i = 0; i < 20; ++i, ++added) cache.put(added, -added);
  });
  EXPECT_EQ(visits.size(), 1000U);
  EXPECT_TRUE(std::ranges::all_of(visits, [](auto visit) { return visit.second == 1; }));
}

TEST(LocalCache, ComputesInsertsUpdatesAndErases) {
  LocalCache<std::string, int> cache({.max_entries = 10});
  const auto increment = [](const int* count) { return count != nullptr ? *count + 1 : 1; };
  EXPECT_EQ(*cache.compute("n", increment), 1);
  EXPECT_EQ(*cache.compute("n", increment), 2);
  EXPECT_THROW(cache.compute("n", [](const int*) -> int { throw std::range_error("no"); }),
               std::range_error);
  EXPECT_EQ(*cache.get("n"), 2);
  EXPECT_FALSE(cache.compute("n", [](const int*) { return std::nullopt; }));
  EXPECT_FALSE(cache.get("n"));
  check_invariants(cache);
}

TEST(LocalCache, ComputeMayUseOtherKeysButNotWriteItsOwn) {
  LocalCache<int, int, test::CollidingHash> cache({.max_entries = 10});
  cache.compute(0, [&](const int*) {
    cache.put(4, 4);
    EXPECT_THAT([&] { cache.put(0, 0); }, ThrowsMessage<Error>(HasSubstr("computing")));
    return *cache.get(4);
  });
  EXPECT_EQ(*cache.get(0), 4);
}

TEST(Listener, HearsOfEachRemovalWithItsCause) {
  const auto clock = std::make_shared<ManualClock>();
  std::vector<std::pair<int, RemovalCause>> heard;
  LocalCache<int, int> cache(
      {.max_entries = 1,
       .ttl = 1s,
       .on_removal = [&](int, int value, RemovalCause cause) { heard.emplace_back(value, cause); },
       .clock = clock});
  test::sweep_only_on_request(cache);
  cache.put(1, 10);
  cache.put(1, 11);
  cache.erase(1);
  cache.put(2, 20);
  cache.put(3, 30);
  clock->advance(1s);
  cache.clean_up();
  cache.put(4, 40);
  cache.clear();
  cache.clean_up();
  using enum RemovalCause;
  EXPECT_THAT(heard, ElementsAre(Pair(10, replaced), Pair(11, erased), Pair(20, evicted),
                                 Pair(30, expired), Pair(40, cleared)));
}

TEST(Listener, MayUseTheCacheAndMayThrow) {
  std::unique_ptr<LocalCache<int, int>> cache;
  cache = std::make_unique<LocalCache<int, int>>(LocalCache<int, int>::Options{
      .max_entries = 100, .on_removal = [&](int key, int value, RemovalCause) {
        cache->put(-key, value);
        throw std::runtime_error("listener");
      }});
  cache->put(1, 5);
  EXPECT_TRUE(cache->erase(1));
  EXPECT_EQ(*cache->get(-1), 5);
  check_invariants(*cache);
}

TEST(LocalCache, AThrowingWeigherOrCopyLeavesTheOldValue) {
  struct Fragile {
    explicit Fragile(int n) : number(n) {}
    Fragile(const Fragile& other) : number(other.number) {
      if (number == 2) throw std::range_error("copy");
    }
    int number;
    std::string owned = std::string(100, 'x');
  };
  LocalCache<std::string, Fragile> cache(
      {.max_weight = 10, .weigher = [](std::string_view, const Fragile& value) -> std::size_t {
         if (value.number == 3) throw std::range_error("weigher");
         return 1;
       }});
  cache.put("k", Fragile(1));
  EXPECT_THROW(cache.put("k", Fragile(2)), std::range_error);
  EXPECT_THROW(cache.put("k", Fragile(3)), std::range_error);
  EXPECT_EQ(cache.get("k")->number, 1);
  check_invariants(cache);
}

TEST(Types, AKeyThatEqualsNothingIsNeverKeptByALoad) {
  LocalCache<double, int> cache({.max_entries = 10});
  for (int i = 0; i < 100; ++i) {
    EXPECT_EQ(*cache.get_or_load(std::nan(""), [i] { return i; }), i);
    cache.compute(std::nan(""), [](const int*) { return 1; });
  }
  EXPECT_EQ(cache.size(), 0U);
  check_invariants(cache);
}

TEST(Types, AKeysOwnHashComesBeforeItsText) {
  LocalCache<Initial, int> cache({.max_entries = 10});
  cache.put({"ab"}, 1);
  EXPECT_TRUE(cache.get({"ac"}));
  LocalCache<std::string, int, std::hash<std::string>> standard({.max_entries = 10});
  standard.put("ab", 1);
  EXPECT_TRUE(standard.get("ab"));
}

TEST(Types, AValueThatCannotBeLookedIntoNeedsNoWeighingUnlessBoundByBytes) {
  struct Tagged {
    std::string name;
    union {
      int whole;
      double real;
    };
  };
  LocalCache<int, Tagged> cache({.max_entries = 10});
  cache.put(1, {"a", {7}});
  EXPECT_EQ(cache.get(1)->whole, 7);
}

}  // namespace
}  // namespace levee
