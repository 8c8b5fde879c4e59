#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "redis/settings.hpp"
#include "resp/reply.hpp"

// How a cluster divides its keys.

namespace levee::redis {

inline constexpr std::size_t slot_count = 16384;

std::size_t slot_of(std::string_view key);

/// The least number that, as a key or a hash tag, is in one of these slots.
std::string key_in_slots(std::size_t first, std::size_t last);

struct SlotRange {
  bool operator==(const SlotRange&) const = default;

  std::size_t first;
  std::size_t last;
  Endpoint primary;
  std::vector<Endpoint> replicas;
};

/// What makes sense in the reply of `asked_host` to CLUSTER SLOTS.
std::vector<SlotRange> read_slots(const resp::Reply& reply, std::string_view asked_host);

struct Redirect {
  std::size_t slot;
  Endpoint endpoint;
};

/// Reads a MOVED or ASK error.
std::optional<Redirect> read_redirect(std::string_view error, std::string_view asked_host);

}  // namespace levee::redis
