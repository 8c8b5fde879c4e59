#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <barrier>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "local/invariants.hpp"
#include "local/linearizability.hpp"
#include "support/async.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::in_parallel;
using test::is_linearizable;
using test::Operation;

TEST(Checker, RejectsAStaleReadAndALostValue) {
  const Operation first{.began = 1, .ended = 2, .wrote = 1};
  const Operation second{.began = 3, .ended = 5, .wrote = 2};
  EXPECT_TRUE(is_linearizable({first, second, {.began = 4, .ended = 7, .saw = 1}}, 0, false));
  EXPECT_FALSE(is_linearizable({first, second, {.began = 6, .ended = 7, .saw = 1}}, 0, true));
  EXPECT_FALSE(is_linearizable({first, {.began = 6, .ended = 7, .saw = 0}}, 0, false));
}

/// Four threads work on a few keys, with other keys coming and going so that slots move meanwhile.
template <class H>
void check_histories(unsigned seed, std::size_t capacity, bool may_evict) {
  constexpr int threads = 4;
  constexpr int keys = 3;
  LocalCache<int, int, H> cache({.max_entries = capacity});
  std::atomic<std::uint64_t> time = 0;
  std::atomic<int> last_value = 0;
  std::array<std::array<std::vector<Operation>, keys>, threads> logs;
  std::array<int, keys> initial{};

  const auto check_round = [&]() noexcept {
    for (int key = 0; key < keys; ++key) {
      std::vector<Operation> history;
      for (auto& log : logs) {
        history.insert(history.end(), log[key].begin(), log[key].end());
        log[key].clear();
      }
      const int final_value = cache.peek(key).value_or(0);
      history.push_back({.began = ++time, .ended = ++time, .saw = final_value});
      EXPECT_TRUE(is_linearizable(history, initial[key], may_evict))
          << "seed " << seed << ", capacity " << capacity;
      initial[key] = final_value;
    }
  };
  std::barrier round_end(threads, check_round);

  in_parallel(threads, [&](int thread) {
    std::mt19937 random(seed * threads + thread);
    for (int round = 0; round < 40; ++round, round_end.arrive_and_wait()) {
      for (int step = 0; step < 15; ++step) {
        const int key = static_cast<int>(random() % keys);
        const auto roll = random() % 100;
        Operation operation{.began = ++time};
        if (roll < 45) {
          operation.saw = cache.get(key).value_or(0);
        } else if (roll < 70) {
          cache.put(key, *(operation.wrote = ++last_value));
        } else if (roll < 80) {
          operation.saw_any = cache.erase(key);
          operation.wrote = 0;
        } else if (roll < 99) {
          cache.compute(key, [&](const int* current) {
            operation.saw = current != nullptr ? *current : 0;
            std::this_thread::yield();
            return *(operation.wrote = ++last_value);
          });
        } else {
          cache.clear();
          operation.wrote = 0;
        }
        operation.ended = ++time;
        for (int touched = 0; touched < keys; ++touched) {
          if (touched == key || roll == 99) logs[thread][touched].push_back(operation);
        }
        const int other = keys + static_cast<int>(random() % 100);
        random() % 2 == 0 ? cache.put(other, 1) : void(cache.erase(other));
      }
    }
  });
  test::check_invariants(cache);
  test::check_all_evictable(cache);
}

TEST(Histories, AreLinearizablePerKey) {
  for (unsigned seed = 1; seed <= 10 && !HasFailure(); ++seed) {
    check_histories<Hash>(seed, 100'000, false);
    check_histories<test::CollidingHash>(seed, 100'000, false);
    check_histories<test::CollidingHash>(seed, 20, true);
  }
}

template <class H>
void check_never_missed(int churned_keys) {
  LocalCache<int, int, H> cache({.max_entries = 1'000'000});
  std::atomic<int> stable = 0;
  std::atomic<bool> done = false;
  in_parallel(3, [&](int thread) {
    std::mt19937 random(thread);
    if (thread != 0) {
      while (!done) {
        if (const int count = stable; count > 0) {
          const int key = static_cast<int>(random() % count);
          ASSERT_EQ(cache.get(key).value_or(-1), key);
          if (thread == 2) cache.put(key, key);
        }
      }
      return;
    }
    for (int step = 0; step < 100'000; ++step) {
      if (step % 2000 == 0) {
        cache.put(stable, stable);
        ++stable;
      }
      const int other = 100 + static_cast<int>(random() % churned_keys);
      random() % 2 == 0 ? cache.put(other, 0) : void(cache.erase(other));
    }
    done = true;
  });
  test::check_invariants(cache);
}

TEST(Readers, NeverMissAKeyThatASplitMoves) { check_never_missed<Hash>(1'000'000); }
TEST(Readers, NeverMissAKeyThatItsChainMoves) { check_never_missed<test::CollidingHash>(60); }

TEST(Compute, LosesNoUpdateAndRunsOnce) {
  LocalCache<int, int> cache({.max_entries = 10});
  int calls = 0;  // unguarded, as the calls exclude each other
  in_parallel(8, [&](int) {
    for (int i = 0; i < 2000; ++i) {
      cache.compute(1, [&](const int* count) {
        ++calls;
        return count != nullptr ? *count + 1 : 1;
      });
    }
  });
  EXPECT_EQ(*cache.get(1), 16'000);
  EXPECT_EQ(calls, 16'000);
}

TEST(Stress, EveryValueIsWholeAndIsReportedAndDestroyedOnce) {
  struct Value {
    std::string text;
    std::shared_ptr<int> token;
  };
  const auto token = std::make_shared<int>();
  const auto clock = std::make_shared<ManualClock>();
  const auto value_of = [&](int key) {
    return Value{std::string(20 + key % 500, static_cast<char>(key)), token};
  };
  std::atomic<std::int64_t> unreported = 0;
  LocalCache<int, Value> cache(
      {.max_bytes = 1'000'000,
       .ttl = 30s,
       .idle_ttl = 10s,
       .on_removal = [&](int, const Value&, RemovalCause) { --unreported; },
       .clock = clock});
  in_parallel(16, [&](int thread) {
    std::mt19937 random(thread);
    std::array<Handle<Value>, 20> held;
    for (int step = 0; step < 10'000; ++step) {
      const int key = static_cast<int>(random() % (random() % 2 == 0 ? 50 : 10'000));
      const auto roll = random() % 2000;
      if (roll < 1000) {
        const auto& found = held.at(roll % held.size()) = cache.get(key);
        ASSERT_TRUE(!found || found->text == value_of(key).text);
      } else if (roll < 1800) {
        ++unreported;
        cache.put(key, value_of(key));
      } else if (roll < 1950) {
        cache.erase(key);
      } else if (roll < 1980) {
        cache.pin(key);
        cache.unpin(key);
      } else if (roll < 1997) {
        clock->advance(100ms);
      } else if (roll < 1999) {
        cache.set_capacity(200'000 + random() % 1'000'000);
      } else {
        random() % 4 == 0 ? cache.clear() : cache.clean_up();
      }
    }
  });
  test::check_invariants(cache);
  test::check_all_evictable(cache);
  EXPECT_EQ(unreported, 0);
  EXPECT_EQ(token.use_count(), 1);
}

TEST(Compaction, MovesEntriesOffSparsePagesUnderReaders) {
  using Value = std::array<int, 25>;
  LocalCache<int, Value> cache({.max_bytes = 16'000'000, .idle_ttl = 1h});
  const auto value_of = [](int key) {
    Value value;
    value.fill(key);
    return value;
  };
  constexpr int count = 50'000;
  for (int key = 0; key < count; ++key) cache.put(key, value_of(key));
  std::atomic<bool> done = false;
  in_parallel(2, [&](int thread) {
    for (int key = 0; thread == 1 && !done; key = (key + 10) % count) {
      ASSERT_EQ(cache.get(key).value_or({}), value_of(key));
    }
    for (int key = 0; thread == 0 && key < count; ++key) {
      if (key % 10 != 0) cache.erase(key);
      if (key % 5000 == 0) cache.clean_up();
    }
    done = true;
  });
  test::sweep_only_on_request(cache);
  cache.clean_up();
  test::check_invariants(cache);
  // Without compaction nine tenths of 7 MB would be idle.
  EXPECT_LT(detail::Inspector::space(cache).store().heap->slack(), 1'000'000U);
  EXPECT_EQ(cache.size(), std::size_t{count / 10});
}

}  // namespace
}  // namespace levee
