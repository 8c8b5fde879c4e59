#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <string>

#include "support/database_server.hpp"

namespace levee::bench {

/// The numbers of rows, which start at 1.
using Keys = std::span<const std::int64_t>;

/// A generated table. Its primary key is `id`.
struct Table {
  [[nodiscard]] std::string key(std::int64_t row) const {
    return (has_text_key ? "sku-" : "") + std::to_string(row);
  }

  std::string name;
  std::int64_t rows = 0;
  /// A number and 32 characters, so many times.
  int pairs_of_columns = 1;
  bool has_text_key = false;
};

/// A running server, with the tables that have been asked for.
class Database {
 public:
  explicit Database(const std::string& installation);

  /// Makes those that are missing, and returns a file that follows them all. Each has a `table`
  /// cache of its name and, `with_queries`, a `query` cache of its name and `_query`.
  std::filesystem::path configure(std::span<const Table> tables, bool with_queries = false);

  /// Of all the server's processes, or on PostgreSQL those of pg_stat_activity that match.
  double cpu_seconds(const std::string& condition = "true");

  [[nodiscard]] test::SqlClient client() const { return server_.client("bench"); }
  [[nodiscard]] bool is_postgres() const { return server_.flavor() == test::Flavor::postgres; }
  [[nodiscard]] std::uint16_t port() const { return server_.port(); }
  std::string version() { return admin_.value("select version()"); }

 private:
  void create(const Table& table);

  test::DatabaseServer server_;
  test::SqlClient admin_;
  test::TempDir folder_;
  std::set<std::string> created_;
};

}  // namespace levee::bench
