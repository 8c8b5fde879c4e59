#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "source/sql/connection.hpp"

namespace levee::source::postgres {

/// A position in the write-ahead log.
using Lsn = std::uint64_t;

Lsn parse_lsn(std::string_view text);
std::string lsn_text(Lsn lsn);

/// Finds a position that is past every commit so far, and that a reader of the log can get to.
///
/// The flush position is not past a commit made under `synchronous_commit = off`. The insert
/// position is, but may stay unflushed for many seconds if no commit lies before it. So that one is
/// taken when a transaction has ended, and given up once any commit must have been flushed,
/// unless the flush position has not moved, as when the disk stalls.
class Horizon {
 public:
  struct Reading {
    Lsn position = 0;
    Lsn flushed = 0;
    /// As `pg_current_snapshot` gives it, from just before.
    std::string snapshot;
  };

  const Reading& read(sql::Connection& primary);

 private:
  Reading last_;
  Lsn flushed_before_ = 0;
  std::chrono::steady_clock::time_point last_changed_;
};

}  // namespace levee::source::postgres
