// How soon commits show, and what following them costs.
#include <functional>
#include <future>
#include <semaphore>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>
#include <levee/levee.hpp>

#include "databases/measures.hpp"
#include "databases/served.hpp"

namespace levee::bench {
namespace {

using namespace std::chrono_literals;
using Get = std::function<std::string(std::int64_t)>;

constexpr std::int64_t changes_a_second = 5000;
const Table changing{"changing", 2 * changes_a_second};

/// The table that changes, among so many that are followed.
std::vector<Table> followed(std::size_t count) {
  std::vector<Table> tables{changing};
  while (tables.size() < count) tables.push_back({fmt::format("other{}", tables.size()), 1, 5});
  return tables;
}

void update(test::SqlClient& client, std::int64_t row) {
  client.execute(fmt::format("update changing set count0 = count0 + 1 where id = {}", row));
}

/// Calls `step` with 1 to `count` at an even pace, and returns the rate that it reached.
double at_rate(std::int64_t rate, std::int64_t count,
               const std::function<void(std::int64_t)>& step) {
  const auto start = Time::now();
  for (std::int64_t i = 1; i <= count; ++i) {
    std::this_thread::sleep_until(start + std::chrono::nanoseconds(1s) * i / rate);
    step(i);
  }
  return static_cast<double>(count) / seconds_since(start);
}

struct Delays {
  /// Changes each row once, and times every tenth. The writer never waits for the reader, so a
  /// stall counts for each change that it delays.
  void add_round(const Database& database, const Get& get) {
    constexpr std::int64_t stride = 10;
    std::vector<std::string> before;
    for (std::int64_t row = stride; row <= changing.rows; row += stride) before.push_back(get(row));

    std::vector<Time::time_point> sent(before.size());
    std::counting_semaphore<> committed(0);
    auto writer = std::async(std::launch::async, [&, client = database.client()]() mutable {
      return at_rate(changes_a_second, changing.rows, [&](std::int64_t row) {
        const bool is_timed = row % stride == 0;
        if (is_timed) sent[static_cast<std::size_t>(row / stride - 1)] = Time::now();
        update(client, row);
        if (is_timed) committed.release();
      });
    });
    std::vector<double> delays;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (!committed.try_acquire_for(10s)) throw std::runtime_error("the writer stopped");
      while (get(static_cast<std::int64_t>(i + 1) * stride) == before[i]) {
        if (seconds_since(sent[i]) > 10) throw std::runtime_error("a change never showed");
        std::this_thread::sleep_for(100us);
      }
      delays.push_back(seconds_since(sent[i]) * 1000);
    }
    rates.push_back(writer.get());
    p50.push_back(median(delays));
    p99.push_back(percentile(delays, 99));
  }

  void print(const char* name, std::size_t tables) const {
    fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.1f} | {:.0f} |\n", name, tables, median(p50),
               median(p99), std::ranges::max(p99), median(rates));
  }

  std::vector<double> p50;
  std::vector<double> p99;
  std::vector<double> rates;
};

}  // namespace

void measure_invalidation(Database& database) {
  fmt::print(
      "| commit to new value | followed tables | p50, ms | p99, ms | worst round's p99 "
      "| rows a second |\n|---|---:|---:|---:|---:|---:|\n");
  for (const std::size_t tables : {1U, 500U}) {
    if (tables > 1 && !database.is_postgres()) break;
    const auto file = database.configure(followed(tables));
    Delays library;
    Delays server;
    // Each lives for one round, so that the other does not follow beside it.
    for (int round = 0; round < 3; ++round) {
      {
        Node node = Node::from_file(file);
        const auto cache = node.cache<std::int64_t>(changing.name);
        library.add_round(database, [&](std::int64_t row) { return *cache.get(row); });
      }
      Served served(file);
      server.add_round(database, [&](std::int64_t row) { return served.get(changing, row); });
    }
    library.print("library", tables);
    server.print("server", tables);
  }
  fmt::print("\n");
}

void measure_feed_cost(Database& database) {
  if (!database.is_postgres()) return;
  fmt::print(
      "Share of a database core that a node's feed takes, as stream + questions:\n\n"
      "| followed tables | start-up, s | idle | 5,000 commits a second |\n|---:|---:|---:|---:|\n");
  test::SqlClient client = database.client();
  const auto share_during = [&](const std::function<void()>& work) {
    const auto used = [&](const char* type) {
      return database.cpu_seconds(
          fmt::format("application_name = 'levee' and backend_type = '{}'", type));
    };
    const double stream = used("walsender");
    const double questions = used("client backend");
    const auto start = Time::now();
    work();
    const double scale = 100 / seconds_since(start);
    return fmt::format("{:.1f}% + {:.1f}%", (used("walsender") - stream) * scale,
                       (used("client backend") - questions) * scale);
  };
  for (const std::size_t tables : {1U, 500U}) {
    const auto file = database.configure(followed(tables));
    const auto start = Time::now();
    const Served served(file);
    const double start_up = seconds_since(start);
    const std::string busy = share_during([&] {
      at_rate(changes_a_second, changing.rows, [&](std::int64_t row) { update(client, row); });
    });
    std::this_thread::sleep_for(300ms);
    const std::string idle = share_during([] { std::this_thread::sleep_for(2s); });
    fmt::print("| {} | {:.2f} | {} | {} |\n", tables, start_up, idle, busy);
  }
  fmt::print("\n");
}

void measure_hot_row(Database& database) {
  Node node = Node::from_file(database.configure(followed(1)));
  const auto cache = node.cache<std::int64_t>(changing.name);
  constexpr std::int64_t seconds = 3;
  auto writer = std::async(std::launch::async, [client = database.client()]() mutable {
    return at_rate(1000, 1000 * seconds, [&](std::int64_t) { update(client, 1); });
  });
  constexpr std::int64_t reads = 1000 * seconds;
  int loads = 0;
  at_rate(1000, reads, [&](std::int64_t) {
    const auto result = cache.get(1);
    if (!result || result.tier() != Tier::local) ++loads;
  });
  fmt::print(
      "| one row's updates a second | reads | loads | served from cache |\n"
      "|---:|---:|---:|---:|\n| {:.0f} | {} | {} | {:.1f}% |\n\n",
      writer.get(), reads, loads, 100 - 100.0 * loads / reads);
}

}  // namespace levee::bench
