#pragma once

#include <span>
#include <string>
#include <vector>

#include "follow/mysql/taps.hpp"

// What MySQL and MariaDB need in order to be followed.

namespace levee::follow::mysql {

/// The file, the offset, the only databases that are logged, and those that are not.
std::vector<std::string> binlog_status(Connection& connection);

/// What the server's settings and the user's grants lack.
std::vector<std::string> server_needs(Connection& connection, std::span<const Watch> watches);

Review review(const source::sql::Database& database, source::sql::Connection& connection,
              std::span<const Watch> watches);

}  // namespace levee::follow::mysql
