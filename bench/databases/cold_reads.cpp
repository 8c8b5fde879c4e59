// Misses through Levee, beside one query for each.
#include <atomic>
#include <functional>
#include <future>
#include <numeric>
#include <random>
#include <stdexcept>
#include <type_traits>

#include <fmt/format.h>
#include <levee/levee.hpp>

#include "databases/measures.hpp"
#include "databases/point_query.hpp"
#include "databases/served.hpp"

namespace levee::bench {
namespace {

constexpr std::size_t readers = 1000;

/// A way to read a table.
struct Contender {
  std::string name;
  std::function<void(Keys)> read;
  /// Untimed, before each round.
  std::function<void(Keys)> prepare = [](Keys) {};
  /// For a key, in each round.
  std::vector<double> microseconds{};
  std::vector<double> database_microseconds{};
};

/// Readers that each ask for another key as soon as they have their last.
template <class K>
class Crowd {
 public:
  Crowd(const Cache<K, std::string>& cache, const Table& table, Keys keys)
      : cache_(cache), table_(table), keys_(keys) {
    const std::future<void> done = done_.get_future();
    for (std::size_t i = 0; i < readers; ++i) read_next();
    done.wait();
    if (has_failed_) throw std::runtime_error("a read of " + table.name + " gave no value");
  }

  static K key(const Table& table, std::int64_t row) {
    if constexpr (std::is_integral_v<K>) {
      return row;
    } else {
      return table.key(row);
    }
  }

 private:
  void read_next() {
    if (const std::size_t index = next_++; index < keys_.size()) {
      cache_.get_async(key(table_, keys_[index])).then([this](const Result<std::string>& result) {
        if (!result.has_value()) has_failed_ = true;
        read_next();
      });
    } else if (--reading_ == 0) {
      // This object may be gone before the call returns.
      std::promise<void>(std::move(done_)).set_value();
    }
  }

  const Cache<K, std::string>& cache_;
  const Table& table_;
  Keys keys_;
  std::atomic<std::size_t> next_{0};
  std::atomic<std::size_t> reading_{readers};
  std::atomic<bool> has_failed_{false};
  std::promise<void> done_;
};

/// A thread for each connection, which never waits for work: a pool at its best.
Contender pooled_queries(const Database& database, const Table& table) {
  std::vector<std::shared_ptr<PointQuery>> pool(16);
  for (auto& query : pool) query = PointQuery::open(database, table);
  return {"one query per miss", [pool](Keys keys) {
            std::atomic<std::size_t> next{0};
            std::vector<std::future<void>> threads;
            threads.reserve(pool.size());
            for (const auto& query : pool) {
              threads.push_back(std::async(std::launch::async, [&] {
                for (std::size_t i = 0; (i = next++) < keys.size();) query->get(keys[i]);
              }));
            }
            for (auto& thread : threads) thread.get();
          }};
}

void require_same(const std::string& ours, const std::string& peers) {
  if (ours != peers) throw std::runtime_error(ours + " is not " + peers);
}

template <class K>
Contender crowd_of(std::string name, const Cache<K, std::string>& cache, const Table& table,
                   const std::string& first_row) {
  require_same(*cache.get(Crowd<K>::key(table, 1)), first_row);
  return {std::move(name), [cache, &table](Keys keys) { const Crowd<K> crowd(cache, table, keys); },
          [cache](Keys) { cache.clear(); }};
}

auto one_by_one(const auto& get) {
  return [get](Keys keys) {
    for (const std::int64_t row : keys) get(row);
  };
}

void take_turns(Database& database, const Table& table, std::size_t keys_per_round,
                std::size_t rounds, std::vector<Contender>& contenders) {
  std::vector<std::int64_t> rows(static_cast<std::size_t>(table.rows));
  std::iota(rows.begin(), rows.end(), 1);
  std::mt19937_64 random(1);
  const double scale = 1e6 / static_cast<double>(keys_per_round);
  // The first round opens connections and prepares statements, and does not count.
  for (std::size_t round = 0; round <= rounds; ++round) {
    for (Contender& contender : contenders) {
      std::ranges::shuffle(rows, random);
      const Keys keys = Keys(rows).first(keys_per_round);
      contender.prepare(keys);
      const double cpu = database.cpu_seconds();
      const auto start = Time::now();
      contender.read(keys);
      if (round == 0) continue;
      contender.microseconds.push_back(seconds_since(start) * scale);
      contender.database_microseconds.push_back((database.cpu_seconds() - cpu) * scale);
    }
  }
}

std::vector<Contender> crowds(const Database& database, const Table& table, Node& node,
                              Served& served) {
  const std::string first_row = PointQuery::open(database, table)->get(1);
  require_same(served.get(table, 1), first_row);
  const auto library = [&](const char* name, const std::string& cache) {
    return table.has_text_key ? crowd_of(name, node.cache<std::string>(cache), table, first_row)
                              : crowd_of(name, node.cache<std::int64_t>(cache), table, first_row);
  };
  const auto server = [&](const char* name, std::size_t pipeline) {
    return Contender{
        name,
        [&, pipeline](Keys keys) { served.get_all(table, keys, readers / pipeline, pipeline); },
        [&](Keys) { served.clear(table); }};
  };
  Contender hits = server("server, hits, 1,000 connections", 1);
  hits.prepare = [&](Keys keys) { served.get_all(table, keys, 1, readers); };
  return {pooled_queries(database, table),
          library("library, `table`", table.name),
          library("library, `query`", table.name + "_query"),
          server("server, `table`, 1,000 connections", 1),
          server("server, `table`, 50 pipelines of 20", 20),
          hits};
}

const std::vector<Table> read_tables{
    {"small", 10'000}, {"large", 500'000}, {"wide", 50'000, 10}, {"text_key", 50'000, 1, true}};

}  // namespace

void measure_cold_reads(Database& database) {
  const auto file = database.configure(read_tables, true);
  Node node = Node::from_file(file);
  Served served(file);
  std::vector<std::string> rates;
  std::vector<std::string> costs;
  std::string heading = "| |";
  for (const Table& table : read_tables) {
    std::vector<Contender> contenders = crowds(database, table, node, served);
    take_turns(database, table, 10'000, 7, contenders);
    heading += fmt::format(" {} |", table.name);
    const double peer = median(contenders[0].microseconds);
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (i == rates.size()) rates.push_back(costs.emplace_back("| " + contenders[i].name + " |"));
      const double took = median(contenders[i].microseconds);
      rates[i] += i == 0 ? fmt::format(" {:.0f} |", 1000 / took)
                         : fmt::format(" {:.0f} ({:.1f}x) |", 1000 / took, peer / took);
      costs[i] += fmt::format(" {:.1f} |", median(contenders[i].database_microseconds));
    }
  }
  heading += "\n|---|---:|---:|---:|---:|";
  fmt::print("Cold reads by 1,000 readers, thousand keys a second:\n\n{}\n{}\n\n", heading,
             fmt::join(rates, "\n"));
  fmt::print("The database's CPU microseconds for each of those keys:\n\n{}\n{}\n\n", heading,
             fmt::join(costs, "\n"));
}

void measure_lone_reads(Database& database) {
  const Table& table = read_tables.front();
  const auto file = database.configure({&table, 1}, true);
  Node node = Node::from_file(file);
  Served served(file);
  const auto query = PointQuery::open(database, table);
  const auto library = [&](const char* name, const std::string& cache_name) {
    const auto cache = node.cache<std::int64_t>(cache_name);
    return Contender{name, one_by_one([cache](auto row) { return cache.get(row)->size(); }),
                     [cache](Keys) { cache.clear(); }};
  };
  const auto from_server = one_by_one([&](auto row) { served.get(table, row); });
  std::vector<Contender> contenders{
      {"one prepared query", one_by_one([&](auto row) { query->get(row); })},
      library("library, `table`", table.name),
      library("library, `query`", table.name + "_query"),
      {"server, `table`", from_server, [&](Keys) { served.clear(table); }},
      {"server, a hit: the hop alone", from_server, from_server}};
  take_turns(database, table, 300, 41, contenders);

  fmt::print("| a lone reader's cold read | microseconds | vs one query |\n|---|---:|---:|\n");
  for (const Contender& contender : contenders) {
    const double took = median(contender.microseconds);
    fmt::print("| {} | {:.1f} | {:.2f}x |\n", contender.name, took,
               median(contenders[0].microseconds) / took);
  }
  fmt::print("\n");
}

}  // namespace levee::bench
