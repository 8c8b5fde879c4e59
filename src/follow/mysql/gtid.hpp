#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "follow/backlog.hpp"
#include "text/bytes.hpp"

// MySQL's names for transactions. A commit's origin is a server's UUID, then `:` and a tag if any.

namespace levee::follow::mysql {

using text::Bytes;
using text::Malformed;

class GtidSet {
 public:
  /// Reads such text as `uuid:1-5:7:tag:1,uuid:3#thread`. Throws Malformed.
  explicit GtidSet(std::string_view text);

  [[nodiscard]] bool contains(const Commit& commit) const;
  /// For a set that is known to be small.
  [[nodiscard]] std::vector<Commit> members() const;

 private:
  std::multimap<std::string, std::pair<std::uint64_t, std::uint64_t>> ranges_;
};

std::string uuid_text(std::string_view sixteen_bytes);

Commit read_gtid_event(Bytes body);
Commit read_tagged_gtid_event(Bytes body);

}  // namespace levee::follow::mysql
