#pragma once

#include <cmath>
#include <cstdint>
#include <mutex>
#include <random>
#include <set>
#include <string>

#include "support/database_server.hpp"

namespace levee::bench {

/// Its rows have the even ids from 0, so that absent keys lie among the real ones.
struct Items {
  /// Ranks are scattered over the table.
  [[nodiscard]] std::int64_t key(std::int64_t rank) const { return 2 * (rank * 7919 % rows); }
  [[nodiscard]] static std::int64_t absent_key(std::int64_t index) { return 2 * index + 1; }

  /// One of the first `ranks` keys, under Zipf's law with exponent 1, in its continuous form.
  [[nodiscard]] std::int64_t draw(std::mt19937_64& random, std::int64_t ranks) const {
    const double rank = std::pow(ranks + 1, std::uniform_real_distribution()(random));
    return key(static_cast<std::int64_t>(rank) - 1);
  }

  const char* table;
  std::int64_t rows;
};

inline constexpr Items few_items{"few_items", 10'000};
inline constexpr Items many_items{"many_items", 10'000'000};

/// PostgreSQL, which itself counts what it is asked.
class Shop {
 public:
  struct Served {
    double queries = 0;
    double rows = 0;
  };

  Shop() { execute("create extension pg_stat_statements; create publication levee"); }

  void stock(const Items& items) {
    if (!tables_.insert(items.table).second) return;
    execute(fmt::format(
        "create table {0} as select 2 * n::bigint id, 0 as version, md5(n::text) as name "
        "from generate_series(0, {1}) n;"
        "alter table {0} add primary key (id); alter publication levee add table {0}",
        items.table, items.rows - 1));
    execute(fmt::format("vacuum analyze {}", items.table));
    execute("checkpoint");
  }

  /// Returns the row's new version. Any thread may call it.
  std::int64_t update(const Items& items, std::int64_t key) {
    const auto rows = execute(fmt::format(
        "update {} set version = version + 1 where id = {} returning version", items.table, key));
    return std::stoll(rows.at(0).at(0));
  }

  /// Every statement so far that has read items.
  Served served() {
    const auto sums = counter_.execute(
        "select coalesce(sum(calls), 0), coalesce(sum(rows), 0) from pg_stat_statements "
        "where query like '%\\_items%' and query not like 'update%'");
    return {std::stod(sums[0][0]), std::stod(sums[0][1])};
  }

  test::SqlClient::Rows execute(const std::string& sql) {
    const std::lock_guard lock(mutex_);
    return admin_.execute(sql);
  }

  [[nodiscard]] test::SqlClient client() const { return server_.client(); }
  [[nodiscard]] std::string url() const { return server_.url("root", "postgres"); }

 private:
  test::DatabaseServer server_{test::Installation("postgres"),
                               {"shared_preload_libraries=pg_stat_statements", "max_wal_size=4GB"}};
  std::mutex mutex_;
  test::SqlClient admin_ = client();
  test::SqlClient counter_ = client();
  std::set<std::string> tables_;
};

}  // namespace levee::bench
