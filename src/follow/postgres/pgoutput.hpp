#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "follow/backlog.hpp"
#include "follow/tap.hpp"
#include "text/bytes.hpp"

namespace levee::follow::postgres {

using text::Bytes;
using text::Malformed;

/// Decodes a logical replication stream in version 1 of the `pgoutput` protocol. Taps go by a
/// table's OID in decimal, and commits by their 32-bit transaction id.
class Decoder {
 public:
  /// Throws Malformed.
  void decode(std::string_view message, const Taps& taps, Backlog& backlog);

  /// How far the stream has been received.
  [[nodiscard]] Position position() const { return position_; }

 private:
  struct Relation {
    std::vector<std::string> names;
    /// Whether each column is in the replica identity.
    std::vector<bool> identifies;
  };

  void decode_output(Bytes bytes, const Taps& taps, Backlog& backlog);
  void read_relation(Bytes bytes);
  void read_row(char action, Bytes bytes, const Taps& taps, Changes& changes);

  std::map<std::string, Relation> relations_;
  std::uint64_t transaction_ = 0;
  Position position_ = 0;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
};

/// Of a snapshot as `pg_current_snapshot` gives it. Throws Malformed.
Visibility visibility_in(std::string_view snapshot);

}  // namespace levee::follow::postgres
