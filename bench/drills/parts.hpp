#pragma once

#include <string>

#include "drills/shop.hpp"

// Each part prints its own table, and returns its plot if it has one.

namespace levee::bench {

std::string penetration(Shop& shop);
std::string breakdown(Shop& shop);
std::string avalanche(Shop& shop);
std::string large_filter(Shop& shop);
std::string warm_restart(Shop& shop);

}  // namespace levee::bench
