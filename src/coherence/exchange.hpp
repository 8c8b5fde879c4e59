#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "coherence/event.hpp"

// What a node asks of the log. A `LogRequest` is atomic, may append a record, and always reads what
// the node has not seen. A `QuickAppend` only appends, which reaches the other nodes sooner.
//
// The log's *epoch* changes whenever its data may have been rolled back. If that is by a replica's
// promotion, the lineage goes on: the log is *unsettled* until each member has appended again what
// was lost. If it is by anything else, a new lineage begins, in which nothing older is valid.

namespace levee::coherence {

/// A subject, and the position before which its entries are invalid. Zero is the position of the
/// record that brings it.
using Floor = std::pair<Subject, Position>;

/// An open fence, an order or a hot key, which the log keeps for nodes that join. One with no span
/// is gone.
struct KeptRecord {
  std::uint64_t id;
  Duration span;
  /// A record of its one event.
  std::string record;
};

struct LogRequest {
  std::uint64_t member = 0;
  /// What the node knows of the log. The rest applies only if the epoch is still that.
  Stamp applied{};
  std::uint64_t epoch = 0;

  /// A serial that the log has had from this member before is not appended again.
  std::uint64_t serial = 0;
  std::string record{};
  /// What the record says that must outlive it.
  std::vector<Floor> cleared{};
  std::vector<Floor> tags{};
  std::vector<KeptRecord> kept{};

  /// This member has lost nothing now. It names the others that it saw append what was lost.
  std::optional<std::vector<std::uint64_t>> vouches{};
  /// If the log is unsettled, a new lineage is to begin.
  bool gives_up = false;
  bool leaves = false;

  [[nodiscard]] std::size_t lasting() const { return cleared.size() + tags.size() + kept.size(); }
};

/// Done only if the server is still that one, the node still a member, and the position still free.
/// It leaves no serial, so a record whose fate is unknown may be appended twice.
struct QuickAppend {
  static constexpr std::size_t most_bytes = 256;

  std::uint64_t member = 0;
  std::string server{};
  Position position = 0;
  std::string record{};
};

struct LogReply {
  /// For a node that cannot go on from where it was.
  struct Snapshot {
    /// The records that follow begin after this.
    Position start = 0;
    /// The subject 0 stands for those that there was no room for.
    std::vector<Floor> cleared{};
    std::vector<Floor> tags{};
    std::vector<KeptRecord> kept{};
  };

  std::uint64_t lineage = 0;
  Duration lineage_age{0};
  std::uint64_t epoch = 0;
  /// The epoch before, of which the log has the records up to `base`.
  std::uint64_t parent = 0;
  Position base = 0;
  /// This epoch's records come after this.
  Position epoch_start = 0;
  bool is_settled = false;

  Position head = 0;
  /// Rises with each request, so it orders moments on different nodes.
  std::uint64_t tick = 0;
  /// In milliseconds.
  std::uint64_t clock = 0;
  /// This node was no member, so it has been made one and nothing was appended.
  bool has_joined = false;
  std::size_t members = 0;
  /// This node is the one to sweep the shared tier.
  bool is_sweeper = false;

  std::optional<Snapshot> snapshot{};
  /// In order, and perhaps not up to the head.
  std::vector<std::pair<Position, std::string>> records{};
  /// Changes whenever the server's data may have been rolled back.
  std::string server{};
};

}  // namespace levee::coherence
