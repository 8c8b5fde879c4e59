#pragma once

#include <cstdint>

namespace levee::coherence {

/// The rules on which the promises rest. The simulation takes out each in turn, to show that it
/// would notice; in every other build `keeps` is a constant.
enum class Safeguard : std::uint8_t {
  stamps,                 ///< An item must be stamped no earlier than its key's last invalidation.
  lineage,                ///< And in the current lineage.
  floor_of_history,       ///< One that is older than what the node remembers needs a mark.
  start_of_mark,          ///< A mark says nothing of items from before it began.
  floors_for_newcomers,   ///< A node that joins learns of old clears and tags.
  pending,                ///< An invalidation counts on its own node before the log has it.
  proof_from_request,     ///< A proof is as old as the question, not the answer.
  proof_when_settled,     ///< There is none while lost records are being appended again.
  appending_again,        ///< They are, after a failover.
  clearing_after_gap,     ///< A node that has missed records drops what it holds.
  fences_for_newcomers,   ///< A node that joins learns of open fences.
  fences_in_new_lineage,  ///< Open fences are appended again.
  nothing_shared_under_fence,  ///< A node that had not heard of it may have filled the key.
  tick_of_heartbeat,           ///< A follower's heartbeat is as old as its tick, not its arrival.
  leases,                      ///< A miss waits for another node's load.

  count,
};

#ifdef LEVEE_SIMULATION
inline thread_local Safeguard taken_out = Safeguard::count;
inline bool keeps(Safeguard safeguard) { return safeguard != taken_out; }
#else
constexpr bool keeps(Safeguard /*safeguard*/) { return true; }
#endif

}  // namespace levee::coherence
