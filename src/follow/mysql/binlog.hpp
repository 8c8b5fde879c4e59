#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "follow/backlog.hpp"
#include "follow/mysql/fields.hpp"
#include "follow/tap.hpp"
#include "text/bytes.hpp"

namespace levee::follow::mysql {

/// Throws Malformed unless the file's name ends in its number.
Position position_of(std::string_view file, std::uint64_t offset);

/// What taps go by. Case is folded, since on some servers it does not count.
std::string tap_name(std::string_view schema, std::string_view table);

/// Decodes the binlog of MySQL or MariaDB. A commit goes by its GTID on MySQL, and by the position
/// of its end on MariaDB.
class Decoder {
 public:
  Decoder(Position start, bool is_mariadb) : position_(start), is_mariadb_(is_mariadb) {}

  /// Throws Malformed, or std::runtime_error for a log that cannot be followed.
  void decode(std::string_view event, const Taps& taps, Backlog& backlog);

  /// For when the taps change, since what is remembered was decoded by the old ones.
  void forget_layouts() {
    prepared_.clear();
    for (auto& [name, shape] : shapes_) shape.last.reset();
  }

 private:
  struct TableMap {
    std::string name;
    /// Nothing if Levee cannot tell the size of one.
    std::optional<std::vector<Field>> fields;
  };

  struct Shape {
    std::optional<std::string> last;
    /// Hidden columns make a table differ from the catalog for good, so each shape is told once.
    std::string told;
  };

  /// Returns whether a transaction may end with the event.
  bool read_event(std::uint8_t type, bool is_ignorable, Bytes body, const Taps& taps,
                  Backlog& backlog);
  void read_table_map(Bytes body, const Taps& taps, Changes& changes);
  /// Whether a table has changed shape by DDL that was not logged.
  bool is_reshaped(const std::string& name, std::size_t columns, std::string_view shape,
                   const Tap& tap);
  void read_rows(std::uint8_t type, Bytes body, const Taps& taps, Changes& changes);
  bool read_query(Bytes body, const Taps& taps, Backlog& backlog);
  bool read_xa(std::string_view statement, const Taps& taps, Changes& changes);

  Position position_;
  bool is_mariadb_;
  bool has_checksums_ = false;
  Commit gtid_;
  std::map<std::uint64_t, TableMap> tables_;
  std::map<std::string, Shape> shapes_;
  /// The changes of XA transactions, which are logged when they prepare, by their ids.
  std::map<std::string, Changes> prepared_;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
};

}  // namespace levee::follow::mysql
