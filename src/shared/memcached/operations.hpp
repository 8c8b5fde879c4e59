#pragma once

#include <string>
#include <vector>

#include "coherence/store_requests.hpp"
#include "shared/memcached/connection.hpp"

// What a store does on one server, with the keys as that server has them.

namespace levee::shared::memcached {

using coherence::Found;

std::vector<Found> get_items(Connection& connection, const std::string& mark_key,
                             const std::vector<std::string>& keys);
std::vector<Found> swap_items(Connection& connection, const std::string& mark_key,
                              const std::vector<coherence::Swap>& swaps);
Found sweep_items(Connection& connection, const std::string& mark_key,
                  const coherence::Sweep& sweep);

}  // namespace levee::shared::memcached
