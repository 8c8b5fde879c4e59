// What Node adds to a hit, and what a miss costs through it, each beside the plainest alternative.
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iomanip>
#include <iostream>
#include <memory>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <levee/levee.hpp>

#include "common/program.hpp"

namespace levee::bench {
namespace {

using namespace std::chrono_literals;
using Keys = std::span<const std::int64_t>;
using Value = std::array<char, 100>;

constexpr std::size_t batch = 100;

/// A way to read keys. It returns how many it found.
struct Way {
  std::string name;
  std::size_t keys_per_round;
  std::function<std::size_t(Keys)> read;
  std::vector<double> nanoseconds{};
};

/// The generated table, read as an app with no cache would.
class Table {
 public:
  Table(const std::string& path, std::size_t rows) {
    std::filesystem::remove(path);
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    database_.reset(opened);
    const std::string script =
        "pragma journal_mode = wal; create table item (id integer primary key, payload text);"
        "with recursive n(i) as (select 0 union all select i + 1 from n limit " +
        std::to_string(rows) + ") insert into item select i, hex(zeroblob(40)) from n";
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_exec(opened, script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK ||
        sqlite3_prepare_v2(
            opened, "select json_object('id', id, 'payload', payload) from item where id = ?", -1,
            &prepared, nullptr) != SQLITE_OK) {
      throw std::runtime_error(path + ": " + sqlite3_errmsg(opened));
    }
    select_.reset(prepared);
  }

  bool read(std::int64_t key) {
    sqlite3_bind_int64(select_.get(), 1, key);
    const bool found = sqlite3_step(select_.get()) == SQLITE_ROW;
    sqlite3_reset(select_.get());
    return found;
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> select_{nullptr, sqlite3_finalize};
};

auto one_by_one(auto read) {
  return [read](Keys keys) { return static_cast<std::size_t>(std::ranges::count_if(keys, read)); };
}

auto in_batches(const auto& cache) {
  return [&cache](Keys keys) {
    std::size_t found = 0;
    for (; !keys.empty(); keys = keys.subspan(batch)) {
      for (const auto& result : cache.get_many(keys.first(batch))) found += result.has_value();
    }
    return found;
  };
}

auto cold(const auto& cache, auto read) {
  return [&cache, read](Keys keys) {
    cache.clear();
    return read(keys);
  };
}

void compare(const Arguments& arguments) {
  if (arguments.size() != 2)
    throw std::invalid_argument("usage: levee_bench_node ROWS SCRATCH_FILE");
  const std::size_t rows = std::max<std::size_t>(parse_count(arguments[0]), 20'000);
  Table table(arguments[1], rows);

  LocalCache<std::int64_t, Value> local({.max_entries = rows, .ttl = 1h});
  Node node({.memory = rows * 1000, .sources = {{"db", {.url = "sqlite:" + arguments[1]}}}});
  const auto warm = node.cache<std::int64_t, Value>(
      "warm", {.ttl = 1h}, [](Keys keys) { return std::vector<Value>(keys.size()); });
  const auto items =
      node.cache<std::int64_t>("item", {.key = "item:{id}", .source = "db", .table = "item"});

  std::vector<std::int64_t> keys(rows / batch * batch);
  for (std::int64_t next = 0; std::int64_t& key : keys) local.put(key = next++, {});
  in_batches(warm)(keys);

  const auto get_from = [](const auto& cache) {
    return one_by_one([&cache](std::int64_t key) { return cache.get(key).has_value(); });
  };
  std::vector<Way> ways{
      {"hit: `LocalCache::get`", keys.size(), get_from(local)},
      {"hit: `Cache::get`", keys.size(), get_from(warm)},
      {"hit: `Cache::get_many`, 100 keys", keys.size(), in_batches(warm)},
      {"no cache: a prepared SQLite query", 20'000,
       one_by_one([&](auto key) { return table.read(key); })},
      {"miss: `Cache::get` from SQLite", 2000, cold(items, get_from(items))},
      {"miss: `Cache::get_many` from SQLite, 100 keys", 20'000, cold(items, in_batches(items))}};

  constexpr std::size_t rounds = 11;
  std::mt19937_64 random(1);
  for (std::size_t round = 0; round < rounds; ++round) {
    for (Way& way : ways) {
      std::ranges::shuffle(keys, random);
      const auto start = std::chrono::steady_clock::now();
      const std::size_t found = way.read(Keys(keys).first(way.keys_per_round));
      const std::chrono::duration<double, std::nano> took =
          std::chrono::steady_clock::now() - start;
      if (found != way.keys_per_round) throw std::runtime_error(way.name + " lost a key");
      way.nanoseconds.push_back(took.count() / static_cast<double>(found));
    }
  }

  std::cout << "| " << rows << " rows | nanoseconds a key |\n|---|---:|\n"
            << std::fixed << std::setprecision(0);
  for (Way& way : ways) {
    std::ranges::sort(way.nanoseconds);
    std::cout << "| " << way.name << " | " << way.nanoseconds[rounds / 2] << " |\n";
  }
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::compare);
}
