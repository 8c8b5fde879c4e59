// To replay one run: LEVEE_SEED=N build/tests/coherence_test --gtest_filter='Simulation.Keeps*'
#include <gtest/gtest.h>

#include <cstdlib>

#include "coherence/model_node.hpp"
#include "coherence/safeguards.hpp"
#include "support/resident_memory.hpp"

namespace levee::coherence::simulation {
namespace {

constexpr Time bound = staleness.count() * millisecond;

/// Three nodes with readers and writers, under whichever kinds of fault the seed picks.
class Run {
 public:
  explicit Run(unsigned seed) : world_(seed), write_odds_(4 + world_.below(30)) {
    for (ModelNode*& node : live_) node = &start_node();
    for (bool& happens : faults_) happens = world_.one_in(2);
    world_.run_for(200 * millisecond);
    stampede();
    if (world_.one_in(8)) lose_the_log_under_a_fence();
    world_.has_faults = true;
    for (int step = 0; step < 700 && !world_.violation; ++step) {
      if (world_.one_in(6)) world_.replica = world_.primary;
      if (world_.one_in(150)) world_.on_disk = world_.primary;
      if (world_.one_in(15)) make_fault();
      if (ModelNode& node = any_node(); node.is_running())
        world_.one_in(write_odds_) ? write(node, any_row()) : node.read(any_row());
      world_.run_for(world_.below(4 * millisecond));
    }
  }

  [[nodiscard]] const World& world() const { return world_; }

 private:
  ModelNode& start_node() {
    return *nodes_.emplace_back(
        std::make_unique<ModelNode>(world_, static_cast<int>(nodes_.size())));
  }
  ModelNode*& any_place() { return live_.at(static_cast<std::size_t>(world_.below(3))); }
  ModelNode& any_node() { return *any_place(); }
  Row any_row() {
    return {caches.at(static_cast<std::size_t>(std::max<Time>(0, world_.below(4) - 1))),
            std::to_string(world_.below(3))};
  }

  void stampede() {
    const Row row{"plain", "cold"};
    for (int i = 0; i < 12; ++i)
      world_.after(world_.below(3 * millisecond), [this, row] { any_node().read(row); });
    world_.run_for(30 * millisecond);
    if (world_.loads[row.name()] != 1)
      world_.violation =
          "a cold key was loaded " + std::to_string(world_.loads[row.name()]) + " times";
  }

  /// Chance alone seldom lines these steps up.
  void lose_the_log_under_a_fence() {
    const Row row{"plain", "fenced"};
    live_[0]->submit({Event::Kind::fence, row.cache, row.id, world_.name(), Duration(60'000)},
                     [] {});
    world_.run_for(20 * millisecond);
    world_.primary.log = {};
    std::exchange(live_[1], &start_node())->has_crashed = true;
    world_.run_for(200 * millisecond);
    live_[1]->read(row);
    world_.run_for(30 * millisecond);
    world_.ledger.promise(row.name(), world_.commit(row), test::Ledger::every_node,
                          world_.time() + bound);
    world_.run_for(bound + millisecond);
    live_[1]->read(row);
  }

  void make_fault() {
    const auto kind = static_cast<std::size_t>(world_.below(std::ssize(faults_)));
    if (!faults_.at(kind)) return;
    world_.trace(" fault ", kind);
    const auto for_a_while = [this](bool& flag) {
      flag = true;
      world_.after(world_.below(500 * millisecond), [&flag] { flag = false; });
    };
    World::Redis& primary = world_.primary;
    if (kind == 0) for_a_while(any_node().is_cut_off);
    if (kind == 1) for_a_while(any_node().has_broken_feed);
    if (kind == 2 && world_.one_in(3)) for_a_while(world_.is_down);
    if (kind == 3) any_node().paused_until = world_.time() + world_.below(400 * millisecond);
    if (kind == 4) std::exchange(any_place(), &start_node())->has_crashed = true;
    if (kind == 5) primary.store.mark.clear();
    if (kind == 6) primary.store.items.erase(any_row().name());
    // The store may be on other servers than the log.
    if (kind == 7) primary.store = world_.one_in(2) ? world_.replica.store : world_.on_disk.store;
    if (kind == 8 && world_.one_in(3)) primary.log = {};
    if (kind < 9 || (kind == 10 && !world_.one_in(3))) return;
    const World::Redis& survivor = kind == 9 ? world_.replica : world_.on_disk;
    primary.log = survivor.log;
    if (world_.one_in(2)) primary.store = survivor.store;
    world_.server = {world_.name(), kind == 9 ? world_.server.id : 0,
                     world_.one_in(3) ? world_.below(2000) : 0};
    world_.replica = primary;
  }

  void write(ModelNode& node, const Row& row) {
    const Time way = world_.below(10);
    if (row.cache == "followed") {
      world_.ledger.promise(row.name(), world_.commit(row), test::Ledger::every_node,
                            world_.time() + bound);
    } else if (way == 0 || (likes_fences_ && way > 5)) {
      write_under_fence(node, row);
    } else if (way == 1) {
      fade(node, row);
    } else {
      const Event event = way == 2 ? Event{Event::Kind::clear, row.cache}
                          : way < 5 && !row.tag().empty()
                              ? Event{Event::Kind::tag, "", row.tag()}
                              : Event{Event::Kind::key, row.cache, row.id};
      invalidate(node, row, world_.commit(row), event);
    }
  }

  void invalidate(ModelNode& node, const Row& row, std::int64_t version, const Event& event) {
    // It holds on its own node even while it is pending.
    world_.ledger.promise(row.name(), version, node.number(), world_.time());
    node.submit(event, [=, this, &node] {
      world_.ledger.acknowledge(row.name(), version, node.number(), world_.time(),
                                row.cache == "strict" ? 0 : bound);
    });
  }

  void fade(ModelNode& node, const Row& row) {
    const std::int64_t version = world_.commit(row);
    const auto end =
        std::make_shared<Event>(Event{Event::Kind::faded, row.cache, "", world_.name()});
    node.submit({Event::Kind::fade, row.cache, "", end->number, Duration(80)},
                [end, &node] { end->start = node.last_acknowledged(); });
    node.after(80 * millisecond, [=, this, &node] { invalidate(node, row, version, *end); });
  }

  void write_under_fence(ModelNode& node, const Row& row) {
    const std::uint64_t fence = world_.name();
    node.submit({Event::Kind::fence, row.cache, row.id, fence, Duration(60'000)}, [=, this, &node] {
      const std::uint64_t lineage = node.last_acknowledged().lineage;
      node.after(world_.below((likes_fences_ ? 1000 : 100) * millisecond), [=, this, &node] {
        const std::int64_t version = world_.commit(row);
        // A log that has lost everything knows of the fence only once the writer has told it again.
        if (lineage == world_.primary.log.lineage() || node.is_heard()) {
          world_.ledger.promise(row.name(), version, test::Ledger::every_node,
                                world_.time() + bound);
        }
        // Half of the writers never get to the invalidation.
        if (world_.one_in(2))
          invalidate(node, row, version, {Event::Kind::unfence, row.cache, row.id, fence});
      });
    });
  }

  World world_;
  Time write_odds_;
  bool likes_fences_ = world_.one_in(3);
  std::array<bool, 11> faults_{};
  std::vector<std::unique_ptr<ModelNode>> nodes_;
  std::array<ModelNode*, 3> live_{};
};

unsigned from_environment(const char* name, unsigned usual) {
  const char* const text = std::getenv(name);
  return text == nullptr ? usual : static_cast<unsigned>(std::stoul(text));
}

TEST(Simulation, KeepsThePromisesUnderEverySeed) {
  const unsigned first = from_environment("LEVEE_SEED", 1);
  const unsigned count = from_environment("LEVEE_SEEDS", std::getenv("LEVEE_SEED") != nullptr ? 1
                                                         : test::can_measure_memory           ? 4000
                                                                                    : 300);
  Tally total;
  for (unsigned seed = first; seed < first + count; ++seed) {
    const simulation::Run run(seed);
    ASSERT_EQ(run.world().violation, std::nullopt) << "seed " << seed;
    total.reads += run.world().tally.reads;
    total.local_hits += run.world().tally.local_hits;
    total.shared_hits += run.world().tally.shared_hits;
    total.hits_across_failover += run.world().tally.hits_across_failover;
  }
  if (count < 100) return;
  EXPECT_GT(total.local_hits, total.reads / 4);
  EXPECT_GT(total.shared_hits, total.reads / 40);
  EXPECT_GT(total.hits_across_failover, count / 4);
}

class WithoutSafeguard : public testing::TestWithParam<int> {};

INSTANTIATE_TEST_SUITE_P(Each, WithoutSafeguard,
                         testing::Range(0, static_cast<int>(Safeguard::count)));

TEST_P(WithoutSafeguard, SomeSeedBreaksAPromise) {
  if (!test::can_measure_memory) GTEST_SKIP() << "it shows nothing more under a sanitizer";
  taken_out = static_cast<Safeguard>(GetParam());
  unsigned seed = 1;
  while (seed <= 4000 && !simulation::Run(seed).world().violation) ++seed;
  taken_out = Safeguard::count;
  EXPECT_LE(seed, 4000U);
}

}  // namespace
}  // namespace levee::coherence::simulation
