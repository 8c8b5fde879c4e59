#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>

#include "local/invariants.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;

struct Setup {
  unsigned seed;
  int keys;
  std::size_t capacity;
  bool idles;
};

/// Runs random operations on a cache and on a plain map. The listener alone tells the map of
/// evictions, so it must be exact.
template <class H>
class Trial {
 public:
  explicit Trial(Setup setup)
      : setup_(setup),
        random_(setup.seed),
        cache_({.max_weight = setup.capacity,
                .weigher = [](int, int value) { return weight_of(value); },
                .idle_ttl = setup.idles ? std::optional(idle_ttl) : std::nullopt,
                .ttl_by = [](int, int value) { return life_of(value); },
                .on_removal = [this](int key, int value,
                                     RemovalCause cause) { removed(key, value, cause); },
                .clock = clock_}) {
    test::sweep_only_on_request(cache_);
  }

  void run() {
    for (int step = 0; step < 4000 && !::testing::Test::HasFailure(); ++step) {
      act(pick(setup_.keys));
      if (pick(setup_.keys) < 10) compare_all();
    }
    for (int key = 0; key < setup_.keys; ++key) set_pinned(key, false);
    test::check_all_evictable(cache_);
    EXPECT_TRUE(unreported_.empty());
  }

 private:
  struct Item {
    int value;
    Duration expires;
    Duration idles_at;
    bool pinned;
  };

  static constexpr Duration idle_ttl = 20s;
  static std::size_t weight_of(int value) { return 1 + value % 5; }
  static Duration life_of(int value) { return value % 97 * 1500ms + 1ms; }

  int pick(int bound) { return static_cast<int>(random_() % bound); }

  Item* live(int key) {
    const auto found = model_.find(key);
    if (found == model_.end()) return nullptr;
    const Item& item = found->second;
    const bool ended =
        clock_->now() >= item.expires || (setup_.idles && clock_->now() >= item.idles_at);
    return ended ? nullptr : &found->second;
  }

  int expected(int key) { return live(key) != nullptr ? live(key)->value : 0; }
  int expect_read(int key) {
    if (Item* item = live(key)) item->idles_at = clock_->now() + idle_ttl;
    return expected(key);
  }

  int write(int key) {
    const int value = ++last_value_;
    const bool pinned = live(key) != nullptr && live(key)->pinned;
    model_[key] = {value, clock_->now() + life_of(value), clock_->now() + idle_ttl, pinned};
    unreported_.insert(value);
    return value;
  }

  void removed(int key, int value, RemovalCause cause) {
    EXPECT_EQ(unreported_.erase(value), 1U) << "reported twice";
    const bool is_current = expected(key) == value;
    EXPECT_EQ(is_current, cause == RemovalCause::evicted) << static_cast<int>(cause);
    if (!is_current) return;
    EXPECT_TRUE(!live(key)->pinned || weight_of(value) > cache_.capacity());
    model_.erase(key);
  }

  void set_pinned(int key, bool pinned) {
    Item* item = live(key);
    if (item != nullptr) item->pinned = pinned;
    EXPECT_EQ(pinned ? cache_.pin(key) : cache_.unpin(key), item != nullptr);
  }

  void act(int key) {
    const int roll = pick(1000);
    if (roll < 300) {
      const int value = expect_read(key);
      EXPECT_EQ(cache_.get(key).value_or(0), value);
    } else if (roll < 650) {
      cache_.put(key, write(key));
    } else if (roll < 750) {
      const bool was_there = live(key) != nullptr;
      model_.erase(key);
      EXPECT_EQ(cache_.erase(key), was_there);
    } else if (roll < 820) {
      cache_.compute(key, [&](const int* current) {
        EXPECT_EQ(current != nullptr ? *current : 0, expected(key));
        return write(key);
      });
    } else if (roll < 900) {
      const int value = expect_read(key);
      const int got = *cache_.get_or_load(key, [&](int) { return write(key); });
      EXPECT_EQ(got, value != 0 ? value : last_value_);
    } else if (roll < 940) {
      set_pinned(key, roll < 915);
    } else if (roll < 995) {
      clock_->advance(Duration(pick(roll < 993 ? 1500 : 100'000)));
    } else if (roll < 998) {
      cache_.set_capacity(pick(static_cast<int>(setup_.capacity) * 2));
    } else {
      model_.clear();
      cache_.clear();
    }
  }

  void compare_all() {
    test::check_invariants(cache_);
    std::map<int, int> found;
    cache_.for_each([&](int key, int value) { EXPECT_TRUE(found.emplace(key, value).second); });
    std::map<int, int> wanted;
    std::ranges::for_each(model_, [&](const auto& known) {
      if (live(known.first) != nullptr) wanted.emplace(known.first, known.second.value);
    });
    EXPECT_EQ(found, wanted);
    EXPECT_EQ(unreported_.size(), wanted.size());
  }

  Setup setup_;
  std::mt19937 random_;
  std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  std::map<int, Item> model_;
  std::set<int> unreported_;
  int last_value_ = 0;
  LocalCache<int, int, H> cache_;
};

TEST(Model, AgreesUnderRandomOperations) {
  for (unsigned seed = 1; seed <= 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const int keys = std::array{10, 100, 2000}.at(seed % 3);
    const std::size_t capacity = keys * std::array{1, 100}.at(seed / 3 % 2);
    Trial<Hash>({seed, keys, capacity, seed / 6 % 2 == 0}).run();
    Trial<test::CollidingHash>({seed, std::min(keys, 200), capacity, seed / 6 % 2 == 0}).run();
  }
}

}  // namespace
}  // namespace levee
