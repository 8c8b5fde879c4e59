#pragma once

#include <cstddef>

#include "follow/session.hpp"
#include "source/mysql/connection.hpp"

namespace levee::follow::mysql {

using source::mysql::Connection;

/// Taps a watch's table and, since the binlog does not have what foreign keys do, each table whose
/// changes cascade to it.
Session::Inspection tap_watch(Connection& connection, std::size_t number, const Watch& watch);

}  // namespace levee::follow::mysql
