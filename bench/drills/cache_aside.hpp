#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "drills/instance.hpp"
#include "drills/shop.hpp"

namespace levee::bench {

struct CacheAsideOptions {
  std::uint16_t redis_port;
  std::string table;
  std::chrono::milliseconds ttl;
  /// The usual recipe: a lock in Redis around each load, and cached nulls.
  bool has_recipe;
};

/// An app that keeps rows in Redis by itself, and reads the database while Redis is down.
std::unique_ptr<Instance> start_cache_aside(const Shop& shop, CacheAsideOptions options);

}  // namespace levee::bench
