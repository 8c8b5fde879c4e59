#include <cmath>
#include <iostream>
#include <random>

#include "cli/program.hpp"
#include "server/client.hpp"
#include "support/async.hpp"
#include "support/resident_memory.hpp"

namespace levee::test {
namespace {

/// The program's own resident memory, while clients churn a full cache.
class Footprint : public ProgramTest {
 protected:
  static constexpr std::size_t memory = 128'000'000;

  void SetUp() override {
    if (!can_measure_memory) GTEST_SKIP() << "a sanitizer's memory would be counted";
  }

  RunningNode start() {
    execute("create table unused (id)");
    return serve(R"toml(
      source.db = { url = "sqlite:shop.db", timeout = "1m" }
      [cache.value]
      key = "v:{id:int}:{size:int}"
      source = "db"
      query = "select hex(zeroblob(:size / 2)) as v where :id >= 0"
    )toml",
                 "memory = '" + std::to_string(memory) + "B'");
  }

  /// Two clients read new keys, 32 at a time, whose values total `bytes`, overhead included. Every
  /// twentieth key is read again, so that survivors lie scattered through memory.
  void churn(const RunningNode& node, std::size_t bytes, double smallest, double largest) {
    in_parallel(2, [&](int) {
      Client client(
          {.host = "127.0.0.1", .port = static_cast<std::uint16_t>(std::stoi(node.port))});
      std::mt19937 random(next_id_++);
      std::uniform_real_distribution exponent(std::log(smallest), std::log(largest));
      std::vector<std::string> favourites;
      for (std::size_t read = 0; read < bytes / 2;) {
        std::string requests;
        for (int i = 0; i < 32; ++i) {
          const auto size = static_cast<std::size_t>(std::exp(exponent(random)));
          const std::string request =
              encode({"GET", "v:" + std::to_string(next_id_++) + ":" + std::to_string(size)});
          if (random() % 20 == 0) favourites.push_back(request);
          const bool again = !favourites.empty() && random() % 4 == 0;
          requests += again ? favourites[random() % favourites.size()] : request;
          read += again ? 0 : size + 100;
        }
        client.send(requests);
        for (int i = 0; i < 32; ++i) ASSERT_EQ(client.receive().front(), '$');
      }
    });
  }

  static void expect_peak_within_bound(const RunningNode& node, std::size_t idle) {
    const std::size_t peak = memory_status("VmHWM", std::to_string(node.process.pid()));
    const double growth = static_cast<double>(peak - idle) / memory;
    std::cout << "peak growth over idle: " << growth << " of memory\n";
    EXPECT_GT(growth, 0.85);
    EXPECT_LT(growth, 1.15);
  }

 private:
  std::atomic<int> next_id_ = 0;
};

TEST_F(Footprint, StaysNearMemoryWithValuesOfAllSizes) {
  const RunningNode node = start();
  const std::size_t idle = memory_status("VmRSS", std::to_string(node.process.pid()));
  churn(node, 10 * memory, 10, 1'000'000);
  expect_peak_within_bound(node, idle);
}

TEST_F(Footprint, StaysNearMemoryAsTheSizesShift) {
  const RunningNode node = start();
  const std::size_t idle = memory_status("VmRSS", std::to_string(node.process.pid()));
  churn(node, memory * 5 / 4, 10, 100);
  churn(node, 3 * memory, 500'000, 1'000'000);
  churn(node, 3 * memory, 2000, 30'000);
  churn(node, 3 * memory, 40'000, 200'000);
  churn(node, memory, 100, 1000);
  expect_peak_within_bound(node, idle);
}

}  // namespace
}  // namespace levee::test
