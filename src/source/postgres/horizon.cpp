#include "source/postgres/horizon.hpp"

#include <algorithm>
#include <string>

#include <fmt/format.h>

namespace levee::source::postgres {

Lsn parse_lsn(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto half = [](std::string_view digits) {
    return std::stoull(std::string(digits), nullptr, 16);
  };
  return half(text.substr(0, slash)) << 32U | half(text.substr(slash + 1));
}

std::string lsn_text(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32U, lsn & UINT32_MAX); }

const Horizon::Reading& Horizon::read(sql::Connection& primary) {
  const auto asked = std::chrono::steady_clock::now();
  const auto row =
      primary
          .ask(
              "select pg_current_snapshot(), pg_current_wal_insert_lsn(), "
              "pg_current_wal_flush_lsn(),"
              " (extract(epoch from current_setting('wal_writer_delay')::interval) * 1000)::int")
          .at(0);
  // The server's own bound on how long such a commit waits.
  const Duration longest_unflushed = 3 * Duration(std::stoll(row[3]));
  const Lsn flushed = parse_lsn(row[2]);
  if (row[0] != last_.snapshot) {
    flushed_before_ = last_.flushed;
    last_ = {parse_lsn(row[1]), flushed, row[0]};
    last_changed_ = std::chrono::steady_clock::now();
  } else if (asked - last_changed_ > longest_unflushed && flushed > flushed_before_) {
    last_.position = std::min(last_.position, flushed);
  }
  last_.flushed = flushed;
  return last_;
}

}  // namespace levee::source::postgres
