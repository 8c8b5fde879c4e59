#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "follow/feed.hpp"
#include "source/postgres/connection.hpp"
#include "source/sql/database.hpp"

// What PostgreSQL needs in order to be followed.

namespace levee::follow::postgres {

using source::postgres::Connection;

/// How a watch's table stands with replication.
struct Standing {
  std::optional<source::Table> table{};
  /// The OIDs under which its rows may come: its own, its partitions' and its parents'.
  std::vector<std::string> relations{};
  bool has_old_values = true;
  /// What must be done before the table is published, or else the app's own updates would fail.
  std::vector<std::string> needs{};
  bool is_published = true;
  bool is_partitioned = false;
  /// Its replica identity is FULL, or will be once its needs are met.
  bool will_be_full = false;
};

Standing standing_of(Connection& connection, const Watch& watch);

/// What the tables lack, in the order in which to do it.
std::vector<std::string> table_needs(Connection& connection, std::span<const Standing> standings);

/// What the server's settings and the role lack.
std::vector<std::string> server_needs(Connection& connection);

Review review(const source::sql::Database& database, source::sql::Connection& connection,
              std::span<const Watch> watches);

}  // namespace levee::follow::postgres
