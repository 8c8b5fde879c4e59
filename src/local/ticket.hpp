#pragma once

#include <cstdint>

namespace levee::local {

/// How the policy's queues name an entry. It is no pointer, so a write can replace the entry, and
/// an erase remove it, without touching a queue. A ticket that finds nothing is stale.
struct [[gnu::packed, gnu::aligned(2)]] Ticket {
  std::uint32_t hash;
  std::uint16_t serial;
};

}  // namespace levee::local
